"""Everything that the analysis takes on trust. Only one of these removes a gap, and never the gap of a limit."""

from enum import Enum


class Assumption(Enum):
    """Each value is the sentence that the docs and `explain` show."""

    STATIC_CODE = (
        "No code is reached through eval or exec. A computed import loads only modules under the importer's own root, "
        "and a computed attribute name on an object that is not traced is none of those in question."
    )
    ANNOTATIONS = "A parameter or a field holds what its annotation says, or a fake of it that a test spells out."
    PACKAGE_API = (
        "Outsiders use only what a package offers in __init__.py or __all__, and the public fields of its classes."
    )
    PLAIN_CLIENT = (
        "A client goes straight to OpenAI, and an Azure endpoint names no deployment, unless the project shows a sign "
        "of another host, such a URL, a hook or a patch."
    )
    UNTRACED_CLIENT = (
        "A client that is not traced is like one that the code around it builds. If a test passes it, it is a double."
    )
    TEXT_CONTENT = (
        "A parameter, an attribute or an input in a message's content is text, unless it was loaded or a tool gave it."
    )
    PLAIN_MESSAGES = (
        "Messages from out of view have no name or audio, and no calls of custom tools or of legacy `functions` unless "
        "the code has any."
    )
    TOKEN_LIMIT = "A token limit that comes from a setting, a file or an outside caller is 16 or more."
    NO_COMMENTARY = "A request with no tools and no format gets no commentary before its answer."
    BLANK_TEXT = 'Code out of view takes "" as it took None, where a refusal or a filter leaves no text.'
    UNSEEN_HANDLERS = (
        "Code out of view does not search an error's words. A framework tells errors apart only by classes that the "
        "project names."
    )

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", "-")


ALWAYS_MADE = frozenset({Assumption.STATIC_CODE, Assumption.ANNOTATIONS, Assumption.PACKAGE_API})
"""The analysis of any call rests on these."""
