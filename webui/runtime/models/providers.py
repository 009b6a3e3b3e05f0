"""The providers that we know by name. Any other OpenAI-compatible endpoint works too."""

from dataclasses import dataclass
from urllib.parse import urljoin, urlsplit


@dataclass(frozen=True)
class Provider:
    name: str
    base_url: str
    key_variable: str | None = None
    """Where its key is usually kept. None for a local server, which needs none."""
    prefixes: tuple[str, ...] = ()
    """Its names in `LiteLlm(model="prefix/name")`."""
    other_hosts: tuple[str, ...] = ()
    """Its addresses in other regions."""

    def serves(self, base_url: str) -> bool:
        return urlsplit(base_url).netloc in (urlsplit(self.base_url).netloc, *self.other_hosts)

    def api_at(self, url: str) -> str:
        """LiteLLM takes a local server's bare origin, or the root of Ollama's own API."""
        if self.key_variable is None and urlsplit(url).path in ("", "/api", "/api/chat"):
            return urljoin(url, urlsplit(self.base_url).path)
        return url


OPENAI = Provider("OpenAI", "https://api.openai.com/v1", "OPENAI_API_KEY", ("openai",))
QWEN = Provider(
    "Qwen",
    "https://dashscope.aliyuncs.com/compatible-mode/v1",
    "DASHSCOPE_API_KEY",
    ("dashscope",),
    ("dashscope-intl.aliyuncs.com",),
)
KIMI = Provider(
    "Kimi", "https://api.moonshot.ai/v1", "MOONSHOT_API_KEY", ("moonshot",), ("api.moonshot.cn",)
)
DEEPSEEK = Provider("DeepSeek", "https://api.deepseek.com/v1", "DEEPSEEK_API_KEY", ("deepseek",))
GEMINI_PATH = "/v1beta/openai"
"""Tells Google's endpoint, also behind a relay."""
GEMINI = Provider(
    "Gemini",
    f"https://generativelanguage.googleapis.com{GEMINI_PATH}",
    "GEMINI_API_KEY",
    ("gemini",),
)
ANTHROPIC = Provider(
    "Anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", ("anthropic",)
)
GROQ = Provider("Groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY", ("groq",))

PROVIDERS = (
    OPENAI,
    KIMI,
    DEEPSEEK,
    QWEN,
    GEMINI,
    Provider("OpenRouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", ("openrouter",)),
    ANTHROPIC,
    GROQ,
    Provider(
        "Ollama", "http://localhost:11434/v1", None, ("ollama", "ollama_chat"), ("127.0.0.1:11434",)
    ),
    Provider("llama.cpp", "http://localhost:8080/v1", None, (), ("127.0.0.1:8080",)),
    Provider("LM Studio", "http://localhost:1234/v1", None, ("lm_studio",), ("127.0.0.1:1234",)),
)


def provider_at(base_url: str) -> Provider | None:
    return next((provider for provider in PROVIDERS if provider.serves(base_url)), None)
