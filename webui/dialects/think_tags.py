"""Parts reasoning from the answer, for models that write it between `<think>` tags."""

_OPENINGS = ("<think>", "<thinking>", "<thought>")


class ThinkTags:
    """Splits a reply as it streams. Only a tag at the very start counts; later ones are text."""

    def __init__(self) -> None:
        self._held = ""
        """Text that may be the start of a tag."""
        self._spaces: list[str] = []
        self._closing: str | None = None
        self._had_tag = False
        self._answering = False

    def feed(self, text: str) -> tuple[str, str]:
        """The reasoning and the answer that this much more text gives."""
        if self._answering:
            return "", text
        text, self._held = self._held + text, ""
        return self._inside(text, self._closing) if self._closing else self._before_answer(text)

    def flush(self) -> tuple[str, str]:
        held, self._held = self._held, ""
        return (held, "") if self._closing else ("", held)

    def _before_answer(self, text: str) -> tuple[str, str]:
        start = text.lstrip()
        self._spaces.append(text[: len(text) - len(start)])
        if not start:
            return "", ""
        if self._had_tag:
            self._answering = True
            return "", start
        for opening in _OPENINGS:
            if start.startswith(opening):
                self._had_tag, self._closing = True, opening.replace("<", "</")
                return self._inside(start.removeprefix(opening), self._closing)
            if opening.startswith(start):
                self._held = start
                return "", ""
        self._answering = True
        return "", "".join(self._spaces) + start

    def _inside(self, text: str, closing: str) -> tuple[str, str]:
        reasoning, closed, rest = text.partition(closing)
        if closed:
            self._closing = None
            return reasoning, self._before_answer(rest)[1]
        last = text.rfind("<")
        if last >= 0 and closing.startswith(text[last:]):
            reasoning, self._held = text[:last], text[last:]
        return reasoning, ""


def split_unopened(text: str) -> tuple[str, str]:
    """Reasoning and answer, where a chat template wrote the opening tag and the model the other."""
    reasoning, closed, answer = text.partition("\n</think>")
    return (reasoning, answer.lstrip()) if closed and "<think>" not in reasoning else ("", text)
