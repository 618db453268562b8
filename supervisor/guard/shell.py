"""Follows a script's syntax tree as bash would, running nothing. Each step returns what it would print."""

import re

from supervisor.guard.commands import Commands
from supervisor.guard.patterns import braces, glob, wild
from supervisor.guard.policy import Policy
from supervisor.guard.shell_state import SECRET, UNKNOWN, RefusedError, UnreadableError
from supervisor.guard.syntax import decode, parse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tree_sitter import Node

# Quoted characters are moved out of the way of splitting, braces and globs, and moved back afterwards.
QUOTED = "\ue002"
HIDE = {ord(letter): 0xE100 + ord(letter) for letter in " \t\n*?[{},~"}
SHOW = {hidden: plain for plain, hidden in HIDE.items()} | {ord(QUOTED): None}
EXPANSIONS = ("simple_expansion", "expansion", "command_substitution", "process_substitution", "arithmetic_expansion")


def _source(node: "Node | None") -> str:
    return decode(node.text) if node else ""


class Shell(Commands):
    def __init__(self, policy: Policy, cwd: str) -> None:
        super().__init__(policy, cwd)
        self.functions: dict[str, Node] = {}

    def script(self, text: str, stdin: str = "") -> str:
        try:
            root = parse(text, self.deadline)
        except UnreadableError:
            self.doubt(text)
            return UNKNOWN
        return self.run(root, stdin)

    def run(self, node: "Node", stdin: str, redirects: "tuple[Node, ...]" = (), *, apart: bool = False) -> str:
        saved = self.descend()
        apart = apart or node.type == "subshell"
        if apart:
            self.variables = dict(self.variables)
        own = node.children_by_field_name("redirect")
        if node.type == "redirected_statement" and (body := node.child_by_field_name("body")):
            output = self.run(body, stdin, (*(child for child in node.named_children if child != body), *redirects))
        elif node.type in ("list", "pipeline"):
            output = self.chain(node, stdin, redirects)
        else:
            output = self.redirected(node, stdin, [*own, *redirects])
        self.depth -= 1
        if apart:
            self.cwd, self.variables = saved
        return self.spend(output)

    def capture(self, node: "Node", stdin: str = "") -> str:
        before = self.captured
        self.captured = True
        output = self.run(node, stdin, apart=True)
        self.captured = before
        return output

    def chain(self, node: "Node", stdin: str, redirects: "tuple[Node, ...]") -> str:
        """The parser hangs redirections on a whole list or pipeline, though they belong to its last command."""
        parts = [child for child in node.named_children if child.type != "comment"]
        while parts[0].type == node.type:
            parts[:1] = [child for child in parts[0].named_children if child.type != "comment"]
        output = ""
        for part in parts[:-1]:
            if node.type == "list":
                output += self.run(part, stdin)
            else:
                stdin = self.capture(part, stdin) or UNKNOWN
        return output + self.run(parts[-1], stdin, redirects, apart=node.type == "pipeline")

    def redirected(self, node: "Node", stdin: str, redirects: "list[Node]") -> str:
        extra: list[str] = []  # Arguments after a redirection, which the parser counts as part of it.
        targets = []
        after = []
        if node.type == "command" and _source(node.child_by_field_name("name")) == "rig":
            self.look_at_quoting(node, redirects)
        for redirect in redirects:
            if redirect.type == "heredoc_redirect":
                redirects += redirect.children_by_field_name("redirect")
                extra += self.words(redirect.children_by_field_name("argument"))
                after += [child for child in redirect.children if child.type == "pipeline"]
                after += redirect.children_by_field_name("right")
                stdin = self.heredoc(redirect)
            elif redirect.type == "herestring_redirect":
                stdin = self.value(redirect.named_children[-1]).translate(SHOW) + "\n"
            elif redirect.type == "file_redirect":
                target, *rest = self.words(redirect.children_by_field_name("destination")) or [""]
                extra += rest
                operator = next(child.type for child in redirect.children if not child.is_named)
                stdout = _source(redirect.child_by_field_name("descriptor")) in ("", "1")
                if operator == "<":
                    stdin = self.read(target)
                elif operator == ">&" and target.isdecimal():
                    targets += [("/dev/stderr", stdout)] * (target != "1")
                elif ">" in operator and target != "-":
                    targets.append((self.path(target), stdout))  # Before the command can change folder.
        output = self.statement(node, stdin, extra)
        for target, stdout in targets:
            self.write(target, output * stdout)
            output *= not stdout
        for rest_of_line in after:
            output = (
                self.run(rest_of_line, output)
                if rest_of_line.type == "pipeline"
                else output + self.run(rest_of_line, "")
            )
        return output

    def look_at_quoting(self, node: "Node", redirects: "list[Node]") -> None:
        arguments = node.children_by_field_name("argument")
        if not arguments or _source(arguments[0]) == "heavy" or self.functions:
            return  # That is a command to run, or a script, in which $1 is meant.
        from supervisor.guard import quoting

        reason = quoting.spoiled(arguments, redirects)
        if reason:
            raise RefusedError(reason)

    def statement(self, node: "Node", stdin: str, extra: list[str]) -> str:
        kind = node.type
        children = node.named_children
        if kind == "command":
            return self.command(node, stdin, extra)
        if kind in ("declaration_command", "unset_command"):
            return self.call([node.children[0].type, *self.words(children)], stdin)
        if kind == "variable_assignment":
            self.assign(self.words([node]))
        elif kind == "function_definition":
            self.functions[_source(node.child_by_field_name("name"))] = node.child_by_field_name("body") or node
        elif kind == "for_statement":
            output = ""
            values = self.words(node.children_by_field_name("value")) or [UNKNOWN]
            for value in values[:20] + [value for value in values[20:] if SECRET in self.read(value)]:
                self.variables[_source(node.child_by_field_name("variable"))] = value
                output += self.run(children[-1], stdin)
            return output
        elif kind == "command_substitution" and node.child_by_field_name("redirect"):
            return stdin  # $(< FILE)
        else:
            output = ""
            for child in children:
                if child.type in EXPANSIONS:
                    self.value(child)
                elif child.child_count and not child.type.endswith("_redirect"):
                    output += self.run(child, stdin)
            return output
        return ""

    def command(self, node: "Node", stdin: str, extra: list[str]) -> str:
        words = self.words(node.children_by_field_name("name") + node.children_by_field_name("argument")) + extra
        settings = self.words([child for child in node.children if child.type == "variable_assignment"])
        before = {name: self.variables.get(name, UNKNOWN) for name, _, _ in (word.partition("=") for word in settings)}
        self.assign(settings)
        if words and words[0] in self.functions:
            self.variables |= {str(at): word for at, word in enumerate(words[:10])} | {"@": " ".join(words[1:])}
            output = self.run(self.functions[words[0]], stdin)
        else:
            output = self.call(words, stdin)
        self.variables |= before
        return output + "".join(self.run(child, stdin) for child in node.children if child.type == "subshell")

    def words(self, nodes: "list[Node]") -> list[str]:
        values: list[str] = []
        for at, node in enumerate(nodes):
            # The parser splits some words at a backslash.
            values.append((values.pop() if at and nodes[at - 1].end_byte == node.start_byte else "") + self.value(node))
        words = []
        for value in values:
            for word in (word for choice in braces(value) for word in choice.split()):
                if word == "~" or word.startswith("~/"):
                    word = self.variable("HOME") + word[1:]
                plain = self.spend(word).translate(SHOW)
                words += (wild(word) and glob(plain, self.cwd)) or [plain]
        return words

    def value(self, node: "Node") -> str:
        kind = node.type
        text = _source(node)
        if kind == "variable_assignment":
            name = _source(node.child_by_field_name("name"))
            given = node.child_by_field_name("value")
            value = self.value(given) if given else ""
            value = self.variable("HOME") + value[1:] if value.startswith("~/") else value
            return f"{name}={self.variable(name) if text.startswith(name + '+=') else ''}{value}".translate(HIDE)
        if kind in ("raw_string", "ansi_c_string"):
            text = text[1:-1] if kind == "raw_string" else text[2:-1].replace("\\n", "\n")
            return QUOTED + text.translate(HIDE)
        if kind == "string":
            if text in ('"$@"', '"${@}"') or text.endswith('[@]}"'):
                return self.spliced(node)[1:-1]
            return QUOTED + self.spliced(node).strip()[1:-1].translate(HIDE)
        if kind == "command_substitution":
            return self.capture(node).rstrip("\n")
        if kind == "process_substitution":
            output = self.capture(node)
            return (output + "\n").translate(HIDE) if text.startswith("<") else "/dev/stdout"
        if kind in ("simple_expansion", "expansion"):
            return self.parameter(node)
        if kind in ("concatenation", "command_name", "array"):
            parts = [self.value(child) for child in (node.named_children if kind == "array" else node.children)]
            return self.spend((" " if kind == "array" else "").join(parts))
        if kind in ("arithmetic_expansion", "brace_expression"):
            return UNKNOWN
        return re.sub(r"\\(.)", lambda found: found[1].translate(HIDE), text) if "\\" in text else text

    def parameter(self, node: "Node") -> str:
        if not node.named_children:
            return UNKNOWN
        name, *rest = node.named_children
        operator = "".join(_source(child) for child in node.children_by_field_name("operator")[:1])
        if _source(node).lstrip().startswith("${#"):
            return UNKNOWN
        self.descend()
        other = "".join(self.value(child) for child in rest)
        self.depth -= 1
        if operator in ("+", ":+"):
            return other
        value = self.variable(_source(name).partition("[")[0].replace("*", "@"))
        if operator in ("-", ":-", "=", ":="):
            return value or other if value != UNKNOWN or SECRET not in self.read(other) else other
        if operator == "%%" and other.startswith("="):
            return UNKNOWN  # The name in NAME=VALUE.
        if operator == ":?" and value == UNKNOWN:
            return UNKNOWN * 2  # Still unknown, but not empty.
        return value if operator in ("", "?", ":?") or SECRET in value else UNKNOWN

    def spliced(self, node: "Node") -> str:
        """The text of a string or a here-document, with its expansions filled in."""
        raw = node.text or b""
        at = 0
        output = ""
        for child in [*(child for child in node.named_children if child.type in EXPANSIONS), None]:
            # The parser counts leading blanks as part of an expansion.
            start = child.end_byte - node.start_byte - len((child.text or b"").lstrip()) if child else len(raw)
            plain = decode(raw[at:start])
            if "\\" in plain or "`" in plain:  # It also overlooks backticks in a here-document.
                plain = re.sub(r'\\([$`"\\])|`([^`]*)`', lambda found: found[1] or self.script(found[2]), plain)
            output = self.spend(output + plain + (self.value(child).translate(SHOW) if child else ""))
            at = child.end_byte - node.start_byte if child else at
        return output

    def heredoc(self, node: "Node") -> str:
        parts = {child.type: child for child in node.children}
        if "heredoc_body" not in parts:
            return ""
        quoted = any(mark in _source(parts.get("heredoc_start")) for mark in "'\"\\")
        return _source(parts["heredoc_body"]) if quoted else self.spliced(parts["heredoc_body"])
