import importlib
import subprocess
import sys

import pytest

import webui
from webui.runtime.agents import LlmAgent, RunConfig, SequentialAgent
from webui.runtime.apps import App, ContextCacheConfig, EventsCompactionConfig, ResumabilityConfig
from webui.runtime.apps.app import validate_app_name
from webui.runtime.runners import InMemoryRunner
from webui.runtime.types import GenerateContentConfig

ADK_PATHS = {
    "": "Agent Runner Workflow Event Context types",
    ".types": "Content Part HttpOptions GenerateContentConfig",
    ".agents": "Agent LlmAgent BaseAgent SequentialAgent ParallelAgent LoopAgent RunConfig "
    "InvocationContext Context",
    ".agents.llm_agent": "Agent LlmAgent",
    ".agents.sequential_agent": "SequentialAgent",
    ".agents.callback_context": "CallbackContext",
    ".agents.readonly_context": "ReadonlyContext",
    ".agents.invocation_context": "InvocationContext",
    ".agents.context_cache_config": "ContextCacheConfig",
    ".agents.run_config": "RunConfig StreamingMode",
    ".apps": "App ResumabilityConfig EventsCompactionConfig ContextCacheConfig",
    ".apps.app": "App EventsCompactionConfig ResumabilityConfig validate_app_name",
    ".apps.llm_event_summarizer": "LlmEventSummarizer",
    ".runners": "Runner InMemoryRunner",
    ".sessions": "InMemorySessionService DatabaseSessionService Session State",
    ".sessions.sqlite_session_service": "SqliteSessionService",
    ".tools": "ToolContext FunctionTool LongRunningFunctionTool AgentTool BaseTool exit_loop "
    "load_memory McpToolset",
    ".tools.tool_context": "ToolContext",
    ".tools.agent_tool": "AgentTool",
    ".plugins": "BasePlugin LoggingPlugin",
    ".events": "Event EventActions RequestInput",
    ".models": "BaseLlm LiteLlm LlmRequest LlmResponse",
    ".models.lite_llm": "LiteLlm",
    ".workflow": "Workflow BaseNode JoinNode Edge START DEFAULT_ROUTE node",
    ".artifacts": "InMemoryArtifactService",
    ".memory": "InMemoryMemoryService",
    ".agents.context": "Context",
    ".errors.already_exists_error": "AlreadyExistsError",
    ".errors.session_not_found_error": "SessionNotFoundError",
    ".events.event_actions": "EventActions EventCompaction",
    ".events.request_input": "RequestInput",
    ".sessions.state": "State",
    ".tools.exit_loop_tool": "exit_loop",
    ".tools.mcp_tool.mcp_toolset": "McpToolset MCPToolset StdioConnectionParams",
    ".tools.tool_confirmation": "ToolConfirmation",
}


@pytest.mark.parametrize(("path", "names"), ADK_PATHS.items())
def test_adks_import_paths(path, names):
    module = importlib.import_module(f"webui.runtime{path}")
    assert [name for name in names.split() if not hasattr(module, name)] == []


@pytest.mark.parametrize("name", ["LlmAgent", "ReActAgent", "PlanAndSolveAgent", "ReflectionAgent"])
def test_every_agent_builds_from_its_name_alone(name):
    assert getattr(webui, name)(name="a").name == "a"


def test_importing_warns_of_nothing_and_loads_nothing_heavy():
    heavy = {"nicegui", "openai", "mcp", "google.adk"}
    code = f"import sys; from webui import *; print(sorted({heavy} & sys.modules.keys()))"
    result = subprocess.run([sys.executable, "-Werror", "-c", code], capture_output=True, text=True)
    assert (result.stdout.strip(), result.stderr) == ("[]", "")


@pytest.mark.parametrize("name", ["", "user", "1st", "_a", "a b", "a.b", "天气", "a\n", "../a"])
def test_bad_app_names(name):
    with pytest.raises(ValueError, match="cannot name an app"):
        App(name=name, root_agent=LlmAgent(name="a"))


@pytest.mark.parametrize("name", ["User", "my-app_2"])
def test_good_app_names(name):
    assert validate_app_name(name) is None


def test_the_root_must_be_there_and_be_a_node():
    with pytest.raises(ValueError, match="root_agent"):
        App(name="a")
    with pytest.raises(TypeError, match="BaseAgent or BaseNode"):
        App(name="a", root_agent="agent")


@pytest.mark.parametrize(
    ("cls", "options"),
    [
        (App, {"name": "a", "root_agent": LlmAgent(name="a"), "plugin": []}),
        (ResumabilityConfig, {"is_resumeable": True}),
        (ContextCacheConfig, {"ttl": 5}),
        (EventsCompactionConfig, {"compaction_interval": 1, "overlap": 0}),
        (LlmAgent, {"name": "a", "code_executor": object()}),
        (RunConfig, {"speech_config": {}}),
        (GenerateContentConfig, {"speech_config": {}}),
    ],
)
def test_an_unknown_option_is_refused_by_name(cls, options):
    with pytest.raises(ValueError, match=f"has no option '{list(options)[-1]}'"):
        cls(**options)


def test_workflow_options_are_refused_outside_a_workflow():
    root = SequentialAgent(name="steps", sub_agents=[LlmAgent(name="a", timeout=5)])
    with pytest.raises(ValueError, match="a sets timeout"):
        InMemoryRunner(root)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"compaction_interval": 2},
        {"overlap_size": 1},
        {"token_threshold": 10},
        {"compaction_interval": 0, "overlap_size": 0},
        {"token_threshold": 10, "event_retention_size": -1},
        {"compaction_interval": 2, "overlap_size": 1, "event_retention_size": 1},
    ],
)
def test_compaction_triggers_come_in_pairs(options):
    with pytest.raises(ValueError, match="EventsCompactionConfig"):
        EventsCompactionConfig(**options)


@pytest.mark.parametrize(
    "options", [{"cache_intervals": 0}, {"cache_intervals": 101}, {"ttl_seconds": 0}]
)
def test_cache_bounds(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        ContextCacheConfig(**options)
