"""Reads a prompt's text: its question, and which of its words are a model's own."""

import re
from collections.abc import Iterable

_LABELS = (
    r"(?:(?:original|user(?:'s)?|new|current|the) )?(?:question|query|task)"
    r"|(?:原始|用户的?)?(?:问题|任务)",
    r"user(?: input| request)?|request|input|problem|goal|objective|topic|要求|需求|目标|主题|输入",
)
"""What templates write before the question. The first group is the surer one."""
_QUESTIONS = [
    re.compile(
        rf"(?:^[#*\[ \t]{{0,8}}|(?<=[.!] )|(?<=[。！]))(?:{labels})(?:\**[:：]\**| ## \]\])\s*"
        r"(\S.*(?:\n(?![#*\[ \t]{0,8}[\w ]{1,24}\**[:：])[ \t]*\S.*)*)",
        re.IGNORECASE | re.MULTILINE,
    )
    for labels in _LABELS
]
_QUESTIONS.append(re.compile(r"^<(?:question|query|task)>\s*([^<\s][^<]*)</", re.MULTILINE))
_PASSAGE = re.compile(r"[^\n\"'\\]+")
_NUMBER = re.compile(r"\d[\d.,]*\d")
_TELLING_ANSWER, _TELLING_PASSAGE = 12, 20
"""The UTF-8 bytes from which a whole text, or a part of one, is not in a prompt by chance."""
_MOST_PASSAGES = 4


def labelled_question(prompt: str) -> str | None:
    """The question in a template, as a guess. Worked examples come before the real one."""
    found = (pattern.findall(prompt) for pattern in _QUESTIONS)
    return next((str(each[-1]).strip() for each in found if each), None)


def argument_in(prompt: str, arguments: Iterable[str]) -> str | None:
    """The longest sentence on the command line that the prompt holds."""
    sentences = (each for each in arguments if " " in each.strip() or not each.isascii())
    return max((each for each in sentences if each in prompt), key=len, default=None)


def opening_of(prompt: str) -> str:
    """How a template begins, which tells one agent's prompts from another's."""
    first, is_template, _ = prompt.strip().partition("\n")
    return re.split("[:：]", re.sub(r"\d", "", first[:48]))[0][:24] if is_template else ""


def is_telling(text: str) -> bool:
    return _size(text) >= _TELLING_ANSWER


def holds(prompt: str, text: str) -> bool:
    """Whether the text is there as whole words, so that `case 1` is not found in `case 12`."""
    if not text or (at := prompt.find(text)) < 0:
        return False
    while at >= 0 and (_splits_word(prompt, at) or _splits_word(prompt, at + len(text))):
        at = prompt.find(text, at + 1)
    return at >= 0


def telling_passages(answer: str, own_prompt: str) -> list[str]:
    """Parts of an answer by which it is known again, even after a program has reformatted it.

    What the answer only repeats from its own prompt may be in the next prompt for the same reason.
    """
    parts = {each.strip() for each in _PASSAGE.findall(answer)}
    long = [each for each in parts if _size(each) >= _TELLING_PASSAGE]
    chosen = sorted(long, key=lambda each: (-len(each), each))[: 2 * _MOST_PASSAGES]
    chosen = chosen or list(filter(is_telling, [answer.strip()]))
    return [each for each in chosen if each not in own_prompt][:_MOST_PASSAGES]


def numbers_in(text: str) -> set[str]:
    return set(map(_plain_number, _NUMBER.findall(text)))


def without_model_words(text: str, answers: Iterable[str], numbers: set[str]) -> str:
    """The text without the answers, and without any number that a model has said.

    Where such a number had a real source, that source is in the turn already.
    """
    for answer in answers:
        for line in filter(None, map(str.strip, answer.splitlines())):
            if is_telling(line):
                text = text.replace(line, "…")
            elif line in text:
                text = re.sub(rf"(?<![\w.]){re.escape(line)}(?!\w|\.\d)", "…", text, flags=re.ASCII)
    return _NUMBER.sub(lambda found: "…" if _plain_number(found[0]) in numbers else found[0], text)


def _plain_number(number: str) -> str:
    digits = number.replace(",", "")
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _splits_word(text: str, at: int) -> bool:
    around = text[max(at - 1, 0) : at + 1]
    return len(around) == 2 and around.isascii() and around.isalnum()
