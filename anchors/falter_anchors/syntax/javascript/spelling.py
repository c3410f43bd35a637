"""Valid JavaScript and TypeScript, spelled for the grammars. Offsets stay as they are."""


def for_grammar(code: bytes) -> bytes:
    # In JSX the grammars take `&` for the start of an entity. Elsewhere, `|` fits where it does.
    return code.replace(b"&", b"|")
