"""Writes api.md from the docstrings of the public names: `python docs/build_api.py`."""

import inspect
import re
from itertools import groupby
from pathlib import Path

import faultropy as fp

PAGE = Path(__file__).with_name("api.md")
TOPICS = {
    "entropy": "Entropy",
    "features": "Transformers",
    "learn": "Classifiers, reducers and pipelines",
    "io": "Files",
    "diagnosis": "Diagnosis",
    "evaluation": "Evaluation",
    "report": "Reports",
    "": "Other",
}
HEADING = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)


def topic(name):
    package = getattr(fp, name).__module__.split(".")[1]
    return package if package in TOPICS else ""


def call_of(name, function):
    """The signature without annotations, whose text differs between versions of Python and NumPy."""
    if isinstance(function, property) or (inspect.isclass(function) and issubclass(function, Exception)):
        return name
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return f"{name}{inspect.Signature(bare)}"


def section(title, body):
    if title == "Examples":
        return f"```pycon\n{body.strip()}\n```"
    entries = re.findall(r"^(\S.*)\n?((?: +.*\n?)*)", body, re.MULTILINE)
    lines = (f"- `{head}` {' '.join(text.split())}".rstrip() for head, text in entries)
    return "\n".join([f"**{title}**\n", *lines])


def described(name, thing, level):
    summary, *parts = HEADING.split(inspect.getdoc(thing))
    sections = map(section, parts[::2], parts[1::2])
    return [f"{'#' * level} {name}", f"`{call_of(name, thing)}`", summary.strip(), *sections]


def own_members(cls):
    """The documented methods and properties that faultropy defines, as against scikit-learn."""
    ours = [base for base in reversed(cls.__mro__) if base.__module__.startswith("faultropy")]
    names = dict.fromkeys(name for base in ours for name in vars(base) if not re.match("_|set_", name))
    members = ((name, getattr(cls, name, None)) for name in names)
    return [(n, m) for n, m in members if (inspect.isroutine(m) or isinstance(m, property)) and m.__doc__]


def reference():
    blocks = ["# API reference", "`python docs/build_api.py` builds this page from the docstrings."]
    names = sorted(fp.__all__, key=lambda name: (list(TOPICS).index(topic(name)), name.lower()))
    for package, group in groupby(names, topic):
        blocks.append(f"## {TOPICS[package]}")
        for name in group:
            thing = getattr(fp, name)
            blocks += described(name, thing, 3)
            for member_name, member in own_members(thing) if inspect.isclass(thing) else ():
                blocks += described(f"{name}.{member_name}", member, 4)
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8", newline="\n")
