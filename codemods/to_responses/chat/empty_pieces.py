"""Whether a chunk with no text leaves a trace, in the loop over the stream or in whatever gets its pieces."""

import ast

from to_responses.chat.chunks import Pass
from to_responses.chat.passes import pass_over_empty_text
from to_responses.chat.results import Loop
from to_responses.python.flow import ask
from to_responses.python.flow.values import Use
from to_responses.python.index.memo import query
from to_responses.python.index.module import scope_of
from to_responses.python.source.nodes import Def, inside, parent
from to_responses.python.source.shapes import last_name, passed_to, same, string

_ONLY_WAIT = {"sys.stdout.flush", "sys.stderr.flush", "time.sleep", "asyncio.sleep"}
_SEND_BYTES = {"StreamingResponse", "StreamingHttpResponse", "Response", "stream_with_context", "write_stream"}
_FRAMEWORKS = ("fastapi.", "starlette.", "flask.", "quart.", "django.", "streamlit.")


def leaves_a_trace(done: Pass) -> bool:
    return not all(_is_idle(effect, surely, done) for effect, surely in done.effects.items())


def _is_idle(effect: ast.AST, surely: bool, done: Pass) -> bool:
    match effect:
        case ast.Expr(ast.Call(ast.Attribute(pieces, "append"), [piece])) if piece in done.empty:
            return ask.objects(pieces).then(lambda each: ask.uses(each.node)).must(_ignores_empty_pieces)
        case ast.comprehension() if getattr(parent(effect), "elt", None) in done.empty:
            return ask.uses(parent(effect)).must(_ignores_empty_pieces)
        case ast.Expr(ast.Yield(piece)) if piece in done.empty:
            function = scope_of(effect).frame.node
            assert isinstance(function, Def)
            return ask.callers(function).then(lambda each: ask.uses(each.node)).must(_ignores_empty_pieces)
        case ast.Assign([total], ast.BinOp(left, ast.Add(), piece)) if piece in done.empty:
            return same(total, left)
        case ast.Expr(ast.Call(func) | ast.Await(ast.Call(func))) if ask.external_name(func) in _ONLY_WAIT:
            return True
    # What depends on something else, such as a request to stop, is done with the next piece as well.
    return not surely and isinstance(effect, ast.stmt) and not any(inside(each, effect) for each in done.empty)


def _ignores_empty_pieces(use: Use) -> bool:
    """Whether a use of a list or a generator of pieces is the same with one more that is empty."""
    above, call = parent(use.node), passed_to(use.node)
    if use.path:
        return False
    if isinstance(above, Loop):
        return _loop_ignores_empty_text(above)
    if call and last_name(call.func) == "join":
        return string(getattr(call.func, "value", None)) == ""
    if call:
        name = ask.external_name(call.func)
        return name.startswith(_FRAMEWORKS) and name.rpartition(".")[2] in _SEND_BYTES
    return last_name(above) in ("append", "clear", "close", "aclose")


@query(lambda loop, cut: False)
def _loop_ignores_empty_text(loop: Loop) -> bool:
    done = pass_over_empty_text(loop)
    return done is not None and not done.stands_out and not leaves_a_trace(done)
