// Has pi say which model it would use and with what login. It is given no prompt, so it calls no model.
import { writeSync } from "node:fs";

export default function (pi) {
  pi.on("session_start", (_, { model, modelRegistry: models }) => {
    const login = model && { ...models.getProviderAuthStatus(model.provider), oauth: models.isUsingOAuth(model) };
    const usable = Boolean(model && models.hasConfiguredAuth(model));
    writeSync(1, `\n${JSON.stringify({ usable, provider: model?.provider, model: model?.id, ...login })}\n`);
    process.exit(0);
  });
}
