def write_stream(stream):
    """As in Streamlit up to 1.58, which takes strings and Chat chunks but not Responses events."""
    pieces = [piece if isinstance(piece, str) else piece.choices[0].delta.content or "" for piece in stream]
    print(*pieces, sep="")
    return "".join(pieces)
