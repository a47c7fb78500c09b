"""The public interface as plain facts, and the changes to them that would break a user.

An interface maps each part (a route, a record, a command) to its members, and each member to its
traits, with " | " between them: types, `=VALUE` for each value of an enumeration, and two marks.
"""

import json
import re
import subprocess
from pathlib import Path

from harness import PATIENCE

RECORDED = Path(__file__).parent / "interface.json"

REQUIRED = "required"  # A user must give it.
ALWAYS = "always"  # A reply has it.


def interface_of(binary):
    def printed(*arguments):
        return subprocess.check_output([binary, *arguments], text=True, timeout=PATIENCE)

    commands = printed("reference", "cli")
    return {
        **api_of(json.loads(printed("openapi"))),
        **{page: keys_of(printed("reference", page)) for page in ("spec", "configuration")},
        "variables": keys_of(printed("reference", "variables")),
        **commands_of(commands),
        **{
            f"drover {name}": dict(slurm_options_of(printed(name, "--help")))
            for name in re.findall(r"^\| `drover (\w+)` \|", commands, re.MULTILINE)
        },
    }


def breaks(old, new):
    """What a user of `old` would trip over in `new`."""
    found = []
    for part, members in old.items():
        if part not in new:
            found.append(f"{part} is gone")
            continue
        for name in sorted(members.keys() | new[part].keys()):
            if fault := fault_of(traits_in(members, name), traits_in(new[part], name)):
                found.append(f"{part}: {name} {fault}")
    return found


def traits_in(members, name):
    return set(members[name].split(" | ")) if name in members else set()


def fault_of(old, new):
    if REQUIRED in new - old:
        return "is newly required"
    old, new = old - {REQUIRED}, new - {REQUIRED}
    if not old:
        return None
    if not new:
        return "is gone"
    if ALWAYS in old - new:
        return "is no longer in every reply"
    lost = sorted(old - new)
    if gained := sorted(each for each in new - old - {ALWAYS} if "=" not in each):
        return f"has changed its type, and may be {', '.join(gained)}"
    return f"has lost {', '.join(lost)}" if lost else None


def joined(traits, *marks):
    return " | ".join([*traits, *filter(None, marks)])


def traits_of(schema):
    if "$ref" in schema:
        return [schema["$ref"].rpartition("/")[2]]
    if "anyOf" in schema:
        return [trait for each in schema["anyOf"] for trait in traits_of(each)]
    for key, words in (("items", "list of"), ("additionalProperties", "map of")):
        if isinstance(schema.get(key), dict):
            return [f"{words} {trait}" for trait in traits_of(schema[key])]
    kind = schema.get("format") or schema.get("type", "any")
    return [kind, *(f"={value}" for value in schema.get("enum", []))]


def records_within(value, records):
    """The names of those that it refers to, however indirectly."""
    found, waiting = set(), [value]
    while waiting:
        names = set(re.findall(r'"#/components/schemas/(\w+)"', json.dumps(waiting.pop()))) - found
        found |= names
        waiting += [records[name] for name in names]
    return found


def route_of(operation):
    members = {"operationId": f"={operation['operationId']}"}
    for each in operation.get("parameters", []):
        mark = each.get("required") and REQUIRED
        members[f"{each['in']} {each['name']}"] = joined(traits_of(each["schema"]), mark)
    body = operation.get("requestBody", {})
    if body.get("required"):
        members["body"] = REQUIRED
    messages = {"body": body}
    for status, response in operation["responses"].items():
        if "$ref" not in response:  # Those are the errors, which all routes share.
            messages[f"reply {status}"] = response
            if "content" not in response:
                members[f"reply {status}"] = "empty"
    for name, message in messages.items():
        for kind, content in message.get("content", {}).items():
            members[f"{name} {kind}"] = joined(traits_of(content.get("schema", {})))
    return members


def api_of(document):
    operations = {
        f"{method.upper()} {path}": operation
        for path, item in document["paths"].items()
        for method, operation in item.items()
    }
    records, errors = document["components"]["schemas"], document["components"]["responses"]
    sent = records_within([each.get("requestBody") for each in operations.values()], records)
    told = records_within([errors, *(each["responses"] for each in operations.values())], records)

    parts = {name: route_of(operation) for name, operation in operations.items()}
    parts["errors"] = {code: f"={error['x-status']}" for code, error in errors.items()}
    for name, record in records.items():
        marks = [name in sent and REQUIRED, name in told and ALWAYS]
        parts[f"record {name}"] = {
            field: joined(
                traits_of(schema), *(marks if field in record.get("required", []) else [])
            )
            for field, schema in record["properties"].items()
        }
    return parts


def rows_of(markdown):
    """The cells of the tables' rows that begin with a name."""
    rows = [line for line in markdown.splitlines() if line.startswith("| `")]
    return [[cell.strip() for cell in re.split(r"(?<!\\)\|", row)[1:-1]] for row in rows]


def keys_of(page):
    members = {}
    for names, kind, *_ in rows_of(page):
        values = re.findall(r"`([^`]+)`", kind)
        kind = re.sub(r"`.*`", "word", re.sub(r"\[(\w+)\]\(.*?\)", r"\1", kind))
        for name in re.findall(r"`([^`]+)`", names):
            members[name] = joined([kind, *(f"={value}" for value in values)])
    return members


def flags_of(markdown):
    members = {}
    for names, *_ in rows_of(markdown):
        flags = re.findall(r"`(-[\w-]+)( [^`]+)?`", names)
        kind = "value" if any(value for _, value in flags) else "switch"
        members |= {flag: kind for flag, _ in flags}
    return members


def demands_of(usage):
    """What the first form of a usage line, less the command's name, must be given."""
    while (shorter := re.sub(r"\[[^][]*\]", "", usage)) != usage:
        usage = shorter
    words = re.findall(r"--[\w-]+ \S+|[^-\s]\S*", usage.partition(" | ")[0])
    operands = [word for word in words if not word.startswith("--")]
    return [word.split()[0] for word in words if word.startswith("--")], operands


def commands_of(page):
    _, *pieces = re.split(r"^##+ (.*)\n", page, flags=re.MULTILINE)
    sections = dict(zip(pieces[::2], pieces[1::2], strict=True))
    shared = {
        "a workload's flags": flags_of(sections["A workload's flags"]),
        "Run:ai's": flags_of(sections["Run:ai's flags"].partition("These are refused")[0]),
    }
    parts = dict(shared)
    for title, text in sections.items():
        if not title.startswith("drover "):
            continue
        members = parts[title] = flags_of(text)
        also = "".join(re.findall(r"^It also takes .*", text, re.MULTILINE))
        exceptions = re.findall(r"`(--[\w-]+)`", also)
        for name, flags in shared.items():
            if f"[{name}]" in also and exceptions:
                members |= {flag: kind for flag, kind in flags.items() if flag not in exceptions}
            elif f"[{name}]" in also:
                members[name] = "all"
        flags, operands = demands_of(re.search(rf"```text\n{title}(.*)", text)[1])
        members |= {flag: joined([members.get(flag, "value")], REQUIRED) for flag in flags}
        for place, operand in enumerate(operands, 1):
            words = operand.split("|") if operand.islower() else []
            members[f"operand {place}"] = joined([f"={word}" for word in words], REQUIRED)
    return parts


def slurm_options_of(help_text):
    for short, long, value in re.findall(r"^ +(?:(-\w), )?(--[\w-]+)(\[?=)?", help_text, re.M):
        kind = {"": "switch", "=": "value", "[=": "optional value"}[value]
        yield from ((name, kind) for name in (short, long) if name)
