"""Pictures and other files in a request or a reply."""

import base64
import mimetypes
from typing import NamedTuple, Self

from webui.base.plain import plain_text
from webui.log.content import PDF, Blob, FileData, Part

from .json_values import Json, as_object, as_text

_ANY_PICTURE = "image/*"


class Media(NamedTuple):
    """A file, which stays encoded until it is asked for: every request repeats its files."""

    mime_type: str
    url: str
    """A `data:` URL, an address, or the provider's id for an uploaded file."""
    name: str = ""

    @classmethod
    def from_base64(cls, mime_type: str, data: str) -> Self:
        return cls(mime_type, f"data:{mime_type};base64,{data}")

    def part(self) -> Part | None:
        """The file as the log holds it, or None if its data is not base64."""
        name, mime_type = plain_text(self.name) or None, plain_text(self.mime_type)
        if not self.url.startswith("data:"):
            url = plain_text(self.url)
            return Part(file_data=FileData(file_uri=url, mime_type=mime_type, display_name=name))
        try:
            # Google's client uses the URL-safe alphabet, and some clients drop the padding.
            data = base64.urlsafe_b64decode(self.url.partition(",")[2] + "==")
        except ValueError:
            return None
        return Part(inline_data=Blob(data=data, mime_type=mime_type, display_name=name))

    def block(self) -> Json:
        """The file as a block of a chat-completions message."""
        if self.mime_type.startswith("image/"):
            return {"type": "image_url", "image_url": {"url": self.url}}
        return {"type": "file", "file": {"filename": self.name, "file_data": self.url}}


def media_in(block: Json) -> Media | None:
    """The file that a block of a chat-completions message holds, if it holds one."""
    match block.get("type"):
        case "image_url":
            image = block.get("image_url")
            return _media(image.get("url") if isinstance(image, dict) else image, _ANY_PICTURE)
        case "file":
            file = as_object(block.get("file"))
            url = file.get("file_data") or file.get("file_url") or file.get("file_id")
            return _media(url, PDF, as_text(file.get("filename")))
        case "video_url":
            return _media(as_object(block.get("video_url")).get("url"), "video/*")
        case "document_url":  # Mistral
            return _media(block.get("document_url"), PDF)
        case "input_audio":
            audio = as_object(block.get("input_audio"))
            return Media.from_base64(f"audio/{audio.get('format')}", as_text(audio.get("data")))
    return None


def picture_from_base64(data: str) -> Media:
    """Ollama sends a picture with no type, so its first bytes have to tell."""
    kinds = {"/9j/": "jpeg", "R0lG": "gif", "UklG": "webp"}
    return Media.from_base64(f"image/{kinds.get(data[:4], 'png')}", data)


def _media(url: object, usual_type: str, name: str = "") -> Media | None:
    if not (url and isinstance(url, str)):
        return None
    if url.startswith("data:"):
        return Media(url[5:100].partition(",")[0].partition(";")[0] or usual_type, url, name)
    extension = "." + (name or url).rpartition(".")[2][:8].lower()
    return Media(mimetypes.types_map.get(extension, usual_type), url, name)
