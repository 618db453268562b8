"""Follows a script's syntax tree as bash would, running nothing. Each step returns what it would print."""

import re
from typing import NamedTuple

from tree_sitter import Node

from supervisor.guard import quoting
from supervisor.guard.commands import Commands
from supervisor.guard.patterns import expand_braces, expand_glob, has_wildcard
from supervisor.guard.policy import Policy
from supervisor.guard.shell_state import SECRET, UNKNOWN, RefusedError, UnreadableError
from supervisor.guard.syntax import decode, parse

# Quoted characters are moved out of the way of splitting, braces and globs, and moved back afterwards.
QUOTED = "\ue002"
HIDE = {ord(letter): 0xE100 + ord(letter) for letter in " \t\n*?[{},~"}
SHOW = {hidden: plain for plain, hidden in HIDE.items()} | {ord(QUOTED): None}
EXPANSIONS = ("simple_expansion", "expansion", "command_substitution", "process_substitution", "arithmetic_expansion")


class _Target(NamedTuple):
    path: str
    gets_stdout: bool


class _Redirections:
    """What the redirections of one command come to."""

    def __init__(self, stdin: str) -> None:
        self.stdin = stdin
        self.targets: list[_Target] = []
        self.arguments: list[str] = []  # Those after a redirection, which the parser counts as part of it.
        self.rest_of_line: list[Node] = []  # Commands after a here-document's start, which it counts so too.


def _source(node: Node | None) -> str:
    return decode(node.text) if node else ""


def _without_comments(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


class Shell(Commands):
    def __init__(self, policy: Policy, cwd: str) -> None:
        super().__init__(policy, cwd)
        self.functions: dict[str, Node] = {}

    def script(self, text: str, stdin: str = "") -> str:
        """Judge a script, and return what it would print."""
        try:
            root = parse(text, self.deadline)
        except UnreadableError:
            self.doubt(text)
            return UNKNOWN
        return self._run(root, stdin)

    # Statements.

    def _run(self, node: Node, stdin: str, redirects: tuple[Node, ...] = (), *, subshell: bool = False) -> str:
        saved = self.descend()
        subshell = subshell or node.type == "subshell"
        if subshell:
            self.variables = dict(self.variables)
        body = node.child_by_field_name("body") if node.type == "redirected_statement" else None
        if body:
            own_redirects = [child for child in node.named_children if child != body]
            output = self._run(body, stdin, (*own_redirects, *redirects))
        elif node.type in ("list", "pipeline"):
            output = self._run_chain(node, stdin, redirects)
        else:
            output = self._run_redirected(node, stdin, [*node.children_by_field_name("redirect"), *redirects])
        self.depth -= 1
        if subshell:
            self.cwd, self.variables = saved
        return self.within_limits(output)

    def _capture(self, node: Node, stdin: str = "") -> str:
        """Run a command whose output another one reads."""
        was_captured = self.captured
        self.captured = True
        output = self._run(node, stdin, subshell=True)
        self.captured = was_captured
        return output

    def _run_chain(self, node: Node, stdin: str, redirects: tuple[Node, ...]) -> str:
        """Run a list or a pipeline. The parser hangs redirections on all of it, but they are its last command's."""
        parts = _without_comments(node)
        while parts[0].type == node.type:
            parts[:1] = _without_comments(parts[0])
        output = ""
        for part in parts[:-1]:
            if node.type == "list":
                output += self._run(part, stdin)
            else:
                stdin = self._capture(part, stdin) or UNKNOWN
        return output + self._run(parts[-1], stdin, redirects, subshell=node.type == "pipeline")

    def _run_redirected(self, node: Node, stdin: str, redirects: list[Node]) -> str:
        if node.type == "command" and _source(node.child_by_field_name("name")) == "rig":
            self._judge_quoting(node, redirects)
        redirections = self._follow_redirects(redirects, stdin)
        output = self._run_statement(node, redirections.stdin, redirections.arguments)
        for target in redirections.targets:
            if target.gets_stdout:
                self.write(target.path, output)
                output = ""
            else:
                self.write(target.path)
        for command in redirections.rest_of_line:
            if command.type == "pipeline":
                output = self._run(command, output)
            else:
                output += self._run(command, "")
        return output

    def _follow_redirects(self, redirects: list[Node], stdin: str) -> _Redirections:
        redirections = _Redirections(stdin)
        waiting = list(redirects)
        while waiting:
            redirect = waiting.pop(0)
            if redirect.type == "heredoc_redirect":
                waiting += redirect.children_by_field_name("redirect")
                redirections.arguments += self._words(redirect.children_by_field_name("argument"))
                redirections.rest_of_line += [child for child in redirect.children if child.type == "pipeline"]
                redirections.rest_of_line += redirect.children_by_field_name("right")
                redirections.stdin = self._here_document(redirect)
            elif redirect.type == "herestring_redirect":
                redirections.stdin = self._value(redirect.named_children[-1]).translate(SHOW) + "\n"
            elif redirect.type == "file_redirect":
                self._follow_file_redirect(redirect, redirections)
        return redirections

    def _follow_file_redirect(self, redirect: Node, redirections: _Redirections) -> None:
        target, *arguments = self._words(redirect.children_by_field_name("destination")) or [""]
        redirections.arguments += arguments
        operator = next(child.type for child in redirect.children if not child.is_named)
        is_stdout = _source(redirect.child_by_field_name("descriptor")) in ("", "1")
        if operator == "<":
            redirections.stdin = self.read(target)
        elif operator == ">&" and target.isdecimal():
            if target != "1":
                redirections.targets.append(_Target("/dev/stderr", is_stdout))
        elif ">" in operator and target != "-":
            redirections.targets.append(_Target(self.path(target), is_stdout))  # Before the command can change folder.

    def _judge_quoting(self, node: Node, redirects: list[Node]) -> None:
        arguments = node.children_by_field_name("argument")
        if not arguments or _source(arguments[0]) == "heavy" or self.functions:
            return  # That is a command to run, or a script, in which $1 is meant.
        reason = quoting.spoiled(arguments, redirects)
        if reason:
            raise RefusedError(reason)

    def _run_statement(self, node: Node, stdin: str, more_arguments: list[str]) -> str:
        match node.type:
            case "command":
                return self._run_command(node, stdin, more_arguments)
            case "declaration_command" | "unset_command":
                return self.call([node.children[0].type, *self._words(node.named_children)], stdin)
            case "variable_assignment":
                self.assign(self._words([node]))
                return ""
            case "function_definition":
                self.functions[_source(node.child_by_field_name("name"))] = node.child_by_field_name("body") or node
                return ""
            case "for_statement":
                return self._run_loop(node, stdin)
            case "command_substitution" if node.child_by_field_name("redirect"):
                return stdin  # $(< FILE)
        return self._run_every_part(node, stdin)

    def _run_loop(self, node: Node, stdin: str) -> str:
        """Run the body for the first values, and for any later one that names credentials."""
        values = self._words(node.children_by_field_name("value")) or [UNKNOWN]
        output = ""
        for value in values[:20] + [value for value in values[20:] if SECRET in self.read(value)]:
            self.variables[_source(node.child_by_field_name("variable"))] = value
            output += self._run(node.named_children[-1], stdin)
        return output

    def _run_every_part(self, node: Node, stdin: str) -> str:
        """Run a block such as `if` or `while` as if every branch were taken once."""
        output = ""
        for child in node.named_children:
            if child.type in EXPANSIONS:
                self._value(child)
            elif child.child_count and not child.type.endswith("_redirect"):
                output += self._run(child, stdin)
        return output

    def _run_command(self, node: Node, stdin: str, more_arguments: list[str]) -> str:
        words = self._words(node.children_by_field_name("name") + node.children_by_field_name("argument"))
        words += more_arguments
        assignments = self._words([child for child in node.children if child.type == "variable_assignment"])
        names = [assignment.partition("=")[0] for assignment in assignments]
        values_before = {name: self.variables.get(name, UNKNOWN) for name in names}
        self.assign(assignments)
        if words and words[0] in self.functions:
            self.variables |= {str(number): word for number, word in enumerate(words[:10])}
            self.variables["@"] = " ".join(words[1:])
            output = self._run(self.functions[words[0]], stdin)
        else:
            output = self.call(words, stdin)
        self.variables |= values_before
        return output + "".join(self._run(child, stdin) for child in node.children if child.type == "subshell")

    # Words.

    def _words(self, nodes: list[Node]) -> list[str]:
        """Expand nodes into a command's words, as bash does."""
        values: list[str] = []
        previous_end = None
        for node in nodes:
            value = self._value(node)
            if node.start_byte == previous_end:  # The parser splits some words at a backslash.
                values[-1] += value
            else:
                values.append(value)
            previous_end = node.end_byte
        words = []
        for value in values:
            for choice in expand_braces(value):
                for word in choice.split():
                    words += self._expand_paths(word)
        return words

    def _expand_paths(self, word: str) -> list[str]:
        if word == "~" or word.startswith("~/"):
            word = self.variable("HOME") + word[1:]
        plain = self.within_limits(word).translate(SHOW)
        matches = expand_glob(plain, self.cwd) if has_wildcard(word) else []
        return matches or [plain]

    def _value(self, node: Node) -> str:
        """Return the text that a node stands for, with what is quoted in it hidden."""
        text = _source(node)
        match node.type:
            case "variable_assignment":
                return self._assignment(node, text).translate(HIDE)
            case "raw_string":
                return QUOTED + text[1:-1].translate(HIDE)
            case "ansi_c_string":
                return QUOTED + text[2:-1].replace("\\n", "\n").translate(HIDE)
            case "string" if text in ('"$@"', '"${@}"') or text.endswith('[@]}"'):
                return self._fill_in(node)[1:-1]  # These become several words, in spite of the quotes.
            case "string":
                return QUOTED + self._fill_in(node).strip()[1:-1].translate(HIDE)
            case "command_substitution":
                return self._capture(node).rstrip("\n")
            case "process_substitution":
                output = self._capture(node)
                return (output + "\n").translate(HIDE) if text.startswith("<") else "/dev/stdout"
            case "simple_expansion" | "expansion":
                return self._parameter(node)
            case "array":
                return self.within_limits(" ".join(map(self._value, node.named_children)))
            case "concatenation" | "command_name":
                return self.within_limits("".join(map(self._value, node.children)))
            case "arithmetic_expansion" | "brace_expression":
                return UNKNOWN
        return re.sub(r"\\(.)", lambda match: match[1].translate(HIDE), text)

    def _assignment(self, node: Node, text: str) -> str:
        name = _source(node.child_by_field_name("name"))
        value_node = node.child_by_field_name("value")
        value = self._value(value_node) if value_node else ""
        if value.startswith("~/"):
            value = self.variable("HOME") + value[1:]
        if text.startswith(f"{name}+="):
            value = self.variable(name) + value
        return f"{name}={value}"

    def _parameter(self, node: Node) -> str:
        """Return the value of `$NAME`, or of a form such as `${NAME:-other}`."""
        if not node.named_children or _source(node).lstrip().startswith("${#"):
            return UNKNOWN
        name, *rest = node.named_children
        operators = node.children_by_field_name("operator")
        operator = _source(operators[0]) if operators else ""
        self.descend()
        other = "".join(self._value(child) for child in rest)
        self.depth -= 1
        if operator in ("+", ":+"):
            return other
        value = self.variable(_source(name).partition("[")[0].replace("*", "@"))
        if operator in ("-", ":-", "=", ":="):
            may_name_secret = value == UNKNOWN and SECRET in self.read(other)
            return other if may_name_secret or not value else value
        return _after_operator(value, operator, other)

    def _fill_in(self, node: Node) -> str:
        """Return the text of a string or a here-document, with its expansions filled in."""
        raw = node.text or b""
        position = 0
        output = ""
        for child in node.named_children:
            if child.type in EXPANSIONS:
                end = child.end_byte - node.start_byte
                start = end - len((child.text or b"").lstrip())  # The parser counts leading blanks as part of it.
                output += self._unescape(decode(raw[position:start]))
                output = self.within_limits(output + self._value(child).translate(SHOW))
                position = end
        return self.within_limits(output + self._unescape(decode(raw[position:])))

    def _unescape(self, text: str) -> str:
        """Undo backslashes, and run what is between backticks, which the parser overlooks in a here-document."""
        if "\\" not in text and "`" not in text:
            return text
        return re.sub(r'\\([$`"\\])|`([^`]*)`', lambda match: match[1] or self.script(match[2]), text)

    def _here_document(self, node: Node) -> str:
        parts = {child.type: child for child in node.children}
        if "heredoc_body" not in parts:
            return ""
        is_quoted = any(quote in _source(parts.get("heredoc_start")) for quote in "'\"\\")
        return _source(parts["heredoc_body"]) if is_quoted else self._fill_in(parts["heredoc_body"])


def _after_operator(value: str, operator: str, operand: str) -> str:
    """Return what is known of a variable's value after an operator that trims it or requires it."""
    if operator == "%%" and operand.startswith("="):
        return UNKNOWN  # The name in NAME=VALUE.
    if operator == ":?" and value == UNKNOWN:
        return UNKNOWN * 2  # Still unknown, but not empty.
    return value if operator in ("", "?", ":?") or SECRET in value else UNKNOWN
