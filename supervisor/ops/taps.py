"""Acting on taps of a notification's buttons. Only the supervisor does this, so none of it is an operation.

A tap is a message on a topic that anybody may write to. It counts only if it has the secret of a live button, and the
ask still means what it meant when that was sent. What came of it is queued like any notification, so an outage only
delays that.
"""

import time
from collections.abc import Sequence

from supervisor.context import Context
from supervisor.host import ntfy
from supervisor.model.asks import Ask, AskState
from supervisor.model.errors import RigError, StoreError
from supervisor.model.names import HUMAN
from supervisor.model.notifications import Button, Notification
from supervisor.model.rigs import Rig
from supervisor.ops import asks
from supervisor.rules import buttons
from supervisor.session import Session
from supervisor.store.store import Store
from supervisor.work import notifications

KEPT_FOR = 30 * 86400  # A tap on a dead button is explained for so long after it was sent.


def fetch(context: Context, rig: Rig, destination: str, after: str | None) -> list[ntfy.Received]:
    """Read a destination's answers from after a message, or all that the server still has."""
    env = context.env(rig.name)
    return ntfy.poll(ntfy.locate(notifications.address(context.home, env, destination), env), after, env)


def act_on(context: Context, rig: Rig, destination: str, received: Sequence[ntfy.Received]) -> None:
    """Deal with each message that is a tap. Dealing with the same one again does nothing."""
    taps = [message for message in received if buttons.TAP.fullmatch(message.text)]
    known = (
        {button.digest: button.id for button in context.store.buttons.sent_to(rig.name, destination)} if taps else {}
    )
    for tap in taps:
        number = known.get(buttons.digest(tap.text))
        if not number:
            continue
        try:
            _take(context, number, tap.id, None)
        except StoreError:
            raise  # The tap is read again.
        except RigError as error:  # The answer was refused, and all that it had begun is undone.
            _take(context, number, tap.id, str(error))


def _take(context: Context, number: int, tap: str, refusal: str | None) -> None:
    """Answer the ask if the tap may, and tell the user, in one transaction."""
    store = context.store
    with store.transaction():
        button = store.buttons.get(number)
        ask = store.asks.get(button.ask_id) if button else None
        if not button or not ask or tap in button.taps or len(button.taps) >= buttons.MOST_TAPS:
            return
        store.buttons.update(button, taps=(*button.taps, tap))
        objection = refusal or _objection(store, button, ask)
        store.log("ask.tapped", ask, ask=ask.id, option=button.option, taken=not objection, reason=objection)
        if objection:
            _turn_down(store, button, ask, tap, objection)
        else:
            asks.answer(Session(context, None, actor=HUMAN), ask.id, button.option)
            _close(store, button)


def _objection(store: Store, button: Button, ask: Ask) -> str | None:
    if ask.state != AskState.OPEN:
        return f"Before that, it {buttons.outcome(ask)}"
    if button.fingerprint != buttons.fingerprint(ask, store.rows.get(ask.row_id)):
        return "The ask, its row or its commit has changed since that button was sent."
    return None if button.is_live else "That button is no longer good."


def _turn_down(store: Store, button: Button, ask: Ask, tap: str, objection: str) -> None:
    """Tell the user that a tap did nothing. An ask that is still open is sent again, unless it has good buttons."""
    text = f'Your tap on "{button.option[:100]}" for ask {ask.id} did nothing. {objection}'
    _tell(store, button, f"tap:{tap}", f"{button.rig}: that tap did nothing", text)
    if ask.state != AskState.OPEN:
        return
    if button.is_live:
        _retire(store, [other for other in _live_beside(store, button) if other.fingerprint == button.fingerprint])
    current = buttons.fingerprint(ask, store.rows.get(ask.row_id))
    sent = store.notifications.find(button.rig, button.destination, f"ask:{ask.id}")
    if sent and not any(other.fingerprint == current for other in _live_beside(store, button)):
        store.notifications.update(sent, next_at=time.time(), tries=0)


def close_settled(context: Context, rig: Rig, destination: str) -> bool:
    """Retire the buttons that can answer nothing any more. Return whether any are left to wait for."""
    store = context.store
    is_on = rig.rules.notify.answers and destination in rig.rules.notify.to
    live = [button for button in store.buttons.live() if (button.rig, button.destination) == (rig.name, destination)]
    is_waiting = False
    for button in {button.ask_id: button for button in live}.values():
        ask = store.asks.get(button.ask_id)
        if is_on and ask and ask.state == AskState.OPEN:
            is_waiting = True
        else:
            with store.transaction():
                _close(store, button)
    return is_waiting


def _close(store: Store, button: Button) -> None:
    """Retire an ask's buttons at one destination, and say there what became of the ask."""
    _retire(store, _live_beside(store, button))
    ask = store.asks.get(button.ask_id)
    if ask and ask.state != AskState.OPEN:
        first_line = ask.text.partition("\n")[0][:200]
        text = f"Ask {ask.id} {buttons.outcome(ask)}\n\n{first_line}"
        _tell(store, button, f"closed:{ask.id}", f"{button.rig}: ask {ask.id} is closed", text, ask.id)
    for old in store.buttons.sent_to(button.rig, button.destination):
        if not old.is_live and old.created_at < time.time() - KEPT_FOR:
            store.buttons.delete(old)


def _live_beside(store: Store, button: Button) -> list[Button]:
    """List the live buttons of the same ask at the same destination."""
    place = (button.ask_id, button.destination)
    return [other for other in store.buttons.live() if (other.ask_id, other.destination) == place]


def _retire(store: Store, retiring: Sequence[Button]) -> None:
    for button in retiring:
        store.buttons.update(button, is_live=False)


def _tell(store: Store, button: Button, cause: str, title: str, text: str, closes_ask: int | None = None) -> None:
    if not store.notifications.find(button.rig, button.destination, cause):
        notice = Notification(button.rig, cause, title, text, button.destination, closes_ask=closes_ask)
        store.notifications.add(notice._replace(next_at=time.time()))
