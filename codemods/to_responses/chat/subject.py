"""What the analysis of Python must be told of the `openai` SDK and of our helpers."""

from to_responses.chat.own_helpers import helper_name
from to_responses.chat.switched import switched_value
from to_responses.python.index.subject import Subject

OPENAI = Subject(
    package="openai",
    is_dict_type=lambda name: name.startswith("openai.types.") and name.endswith("Param"),
    is_helper=lambda definition: helper_name(definition) is not None,
    passes_through=switched_value,
)
