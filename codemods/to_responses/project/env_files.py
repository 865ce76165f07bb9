"""What env files, Dockerfiles, YAML manifests and start scripts give an environment variable."""

import io
import json
import posixpath
import re
from collections.abc import Callable, Iterator

from to_responses.model import ToResponsesError
from to_responses.project.tree import Project

Pairs = Iterator[tuple[str, str]]

_ENV = re.compile(r"\.?env([._-][\w.-]+)?|[\w.-]+\.env([._-][\w.-]+)?|\.envrc|\.flaskenv")
_NOT_ENV = re.compile(r".*\.([cm]?[jt]sx?|json|md|rst|html|toml|ya?ml|png|jpe?g|svg|pyc|pyi|go|rs|h|c|zip|gz)")
_DOCKERFILE = re.compile(r"(?i)(.*\.)?(docker|container)file([._-].*)?")
_COMPOSE = re.compile(r"(.*[._-])?compose([._-].*)?\.ya?ml")
_SCRIPT = re.compile(r".*\.(sh|bash|zsh|bat|cmd|service|vars)|Procfile|Makefile|[Jj]ustfile")
_SETTINGS = re.compile(r"(?!pyproject).*\.(toml|conf|properties)|(app|vercel|.*settings.*|devcontainer)\.json")
_EXAMPLE = re.compile(r"example|sample|template|dist")


def sets_variables(path: str) -> bool:
    return _parser(path) is not None


def is_private(project: Project, path: str) -> bool:
    """Whether the file may be one developer's own, so that nothing in it may be repeated."""
    is_example = _EXAMPLE.search(posixpath.basename(path))
    return path in project.ignored or (_parser(path) in (_in_env_file, _in_settings) and not is_example)


def values(project: Project, path: str, variable: str) -> list[str]:
    """The values that a file gives a variable, with `{NAME}` for another variable that it refers to.

    Raises ToResponsesError if the file cannot be read, or names the variable and cannot be parsed.
    """
    try:
        data = project.read(path)
    except OSError as error:
        raise ToResponsesError(f"cannot be read: {error.strerror}") from error
    text = data.decode(json.detect_encoding(data), "replace")
    parse = _parser(path)
    if not parse or variable not in text:
        return []
    found = (each for name, value in parse(text, variable) if name == variable for each in _expanded(value))
    return [each for each in found if each not in ("", f"{{{variable}}}")]


def _parser(path: str) -> Callable[[str, str], Pairs] | None:
    name = posixpath.basename(path)
    if _COMPOSE.fullmatch(name):
        return _in_compose_file
    if name.endswith((".yaml", ".yml")):
        return _in_manifest
    if _SETTINGS.fullmatch(name):
        return _in_settings
    if _SCRIPT.fullmatch(name):
        return _in_script
    if _NOT_ENV.fullmatch(name):
        return None
    return _in_dockerfile if _DOCKERFILE.fullmatch(name) else _in_env_file if _ENV.fullmatch(name) else None


def _expanded(value: str) -> list[str]:
    """`${NAME:-fallback}` is either of the two."""
    if match := re.fullmatch(r"\$\{(\w+):?[-=](.*)\}", value):
        return [f"{{{match[1]}}}", *_expanded(match[2])]
    return [re.sub(r"\$\{(\w+)[^}]*\}|\$(\w+)", lambda each: f"{{{each[1] or each[2]}}}", value)]


def _in_env_file(text: str, variable: str) -> Pairs:
    from dotenv.parser import parse_stream

    for binding in parse_stream(io.StringIO(text)):
        if binding.error and variable in binding.original.string:
            raise ToResponsesError(f"the line that sets {variable} is not NAME=value")
        yield binding.key or "", binding.value or ""


def _in_dockerfile(text: str, variable: str) -> Pairs:
    from dockerfile_parse import DockerfileParser

    parser = DockerfileParser(fileobj=io.BytesIO(text.encode()), env_replace=False)
    try:
        for instruction, context in zip(parser.structure, parser.context_structure, strict=True):
            yield from (*context.line_envs.items(), *context.line_args.items())
            if instruction["instruction"] in ("CMD", "ENTRYPOINT"):
                yield from _in_command(instruction["value"])
    except (ValueError, IndexError) as error:
        raise ToResponsesError("is not a valid Dockerfile") from error


def _in_compose_file(text: str, variable: str) -> Pairs:
    import yaml

    # Nodes are read and not objects, since Compose has tags of its own, such as `!reset`.
    try:
        nodes = list(yaml.compose_all(text, yaml.SafeLoader))
    except yaml.YAMLError as error:
        raise ToResponsesError("is not valid YAML") from error
    for node in nodes:
        if isinstance(node, yaml.ScalarNode):
            yield from _in_command(node.value)
        elif isinstance(node, yaml.MappingNode):
            scalars = (pair for pair in node.value if all(isinstance(each, yaml.ScalarNode) for each in pair))
            pairs = {key.value: value.value for key, value in scalars if not value.tag.endswith(":null")}
            yield from pairs.items()
            yield from ((pairs[key], pairs["value"]) for key in ("name", "key") if key in pairs and "value" in pairs)
            nodes += [value for _, value in node.value if value not in nodes]
        else:
            nodes += [each for each in node.value if each not in nodes]


def _in_manifest(text: str, variable: str) -> Pairs:
    """Other YAML, such as that of Kubernetes. A template is not valid yet, and what it gives is not known."""
    try:
        return iter(list(_in_compose_file(text, variable)))
    except ToResponsesError:
        return iter([(variable, "$template")] if re.search(rf"(?m)^[^#\n]*\b{variable}\b", text) else [])


def _in_settings(text: str, variable: str) -> Pairs:
    """A key of that name in any table. These files have many syntaxes, which agree on little more."""
    pattern = rf"""(?m)^[^#\n]*?(?<![\w{{$]){re.escape(variable)}["']?[ \t]*[:=][ \t]*["']?([^\s"',]*)"""
    return ((variable, each) for each in re.findall(pattern, text))


def _in_script(text: str, variable: str) -> Pairs:
    lines = (line for line in text.splitlines() if not re.match(r"\s*(#|@?echo\b|printf\b)", line))
    return _in_command("\n".join(lines))


def _in_command(command: str) -> Pairs:
    """Each `NAME=value` in a command, or in an item of a list of variables."""
    yield from re.findall(r"""(?<![\w{$])(\w+)=["']?([^\s"']*)""", command)
    yield from re.findall(r"\$\{(\w+):?=([^\s}]*)\}", command)
