# The names that a release's user docs give, and those at ADK's own paths, which the docs promise.
webui: Agent App ContextCacheConfig EventsCompactionConfig InMemoryRunner LlmAgent PlanAndSolveAgent ReActAgent
  ReflectionAgent ResumabilityConfig Runner types
webui.runtime: Agent Context Event Runner Workflow types
webui.demo.switch: Switch
webui.insights.evidence: unsupported_figures
webui.insights.verdicts: Verdicts last_verdict
webui.runtime.agents: Agent BaseAgent Context InvocationContext LlmAgent LoopAgent ParallelAgent PlanAndSolveAgent
  ReActAgent ReflectionAgent RunConfig SequentialAgent
webui.runtime.apps: App BaseEventsSummarizer ContextCacheConfig EventsCompactionConfig LlmEventSummarizer
  ResumabilityConfig
webui.runtime.artifacts: BaseArtifactService InMemoryArtifactService SqliteArtifactService
webui.runtime.auth: AuthConfig AuthCredential AuthCredentialTypes InMemoryCredentialService OAuth2Auth
webui.runtime.context: Context RunConfig StreamingMode
webui.runtime.errors: AgentError AuthenticationError BadRequestError ContextFullError EndpointError ModelError
  ModelNotFoundError NoAnswerError NodeTimeoutError ProviderUnavailableError QuotaError RateLimitError
  SessionBusyError StaleSessionError StepLimitError StorageError TurnscopeError UnreadableReplyError WorkflowError
webui.runtime.events: Event EventActions Observation PendingCalls RequestInput TOOL_EMPTY TOOL_ERROR
webui.runtime.memory: BaseMemoryService InMemoryMemoryService SqliteMemoryService
webui.runtime.models: BaseLlm LiteLlm LlmRequest LlmResponse ModelSettings OpenAILlm use_settings
webui.runtime.plugins: BasePlugin LoggingPlugin
webui.runtime.runners: InMemoryRunner Runner
webui.runtime.sessions: BaseSessionService DatabaseSessionService InMemorySessionService Session SqliteSessionService
  State
webui.runtime.tools: AgentTool BaseTool BaseToolset FunctionTool LongRunningFunctionTool MCPToolset McpToolset
  ToolContext calculator exit_loop load_memory local_search search
webui.runtime.types: Blob Content FileData FinishReason FunctionCall FunctionDeclaration FunctionResponse
  GenerateContentConfig GenerateContentResponseUsageMetadata HttpOptions Part Tool
webui.runtime.workflow: BaseNode DEFAULT_ROUTE Edge FunctionNode JoinNode NodeTimeoutError RetryConfig
  START Workflow node
webui.ui.extend: action before_send panel routes session_action slot
webui.runtime.agents.base_agent: BaseAgent
webui.runtime.agents.callback_context: CallbackContext
webui.runtime.agents.context: Context
webui.runtime.agents.context_cache_config: ContextCacheConfig
webui.runtime.agents.invocation_context: InvocationContext LlmCallsLimitExceededError
webui.runtime.agents.llm_agent: Agent LlmAgent
webui.runtime.agents.loop_agent: LoopAgent
webui.runtime.agents.parallel_agent: ParallelAgent
webui.runtime.agents.readonly_context: ReadonlyContext
webui.runtime.agents.run_config: RunConfig StreamingMode
webui.runtime.agents.sequential_agent: SequentialAgent
webui.runtime.apps.app: App EventsCompactionConfig ResumabilityConfig validate_app_name
webui.runtime.apps.base_events_summarizer: BaseEventsSummarizer
webui.runtime.apps.llm_event_summarizer: LlmEventSummarizer
webui.runtime.artifacts.base_artifact_service: ArtifactVersion BaseArtifactService
webui.runtime.artifacts.in_memory_artifact_service: InMemoryArtifactService
webui.runtime.auth.auth_credential: AuthCredential AuthCredentialTypes HttpAuth HttpCredentials OAuth2Auth
webui.runtime.auth.auth_tool: AuthConfig
webui.runtime.errors.already_exists_error: AlreadyExistsError
webui.runtime.errors.session_not_found_error: SessionNotFoundError
webui.runtime.events.event: Event NodeInfo
webui.runtime.events.event_actions: EventActions EventCompaction ToolConfirmation
webui.runtime.events.request_input: RequestInput
webui.runtime.memory.base_memory_service: BaseMemoryService SearchMemoryResponse
webui.runtime.memory.in_memory_memory_service: InMemoryMemoryService
webui.runtime.memory.memory_entry: MemoryEntry
webui.runtime.models.base_llm: BaseLlm
webui.runtime.models.llm_request: LlmRequest
webui.runtime.models.llm_response: LlmResponse
webui.runtime.plugins.base_plugin: BasePlugin
webui.runtime.plugins.logging_plugin: LoggingPlugin
webui.runtime.sessions.base_session_service: BaseSessionService GetSessionConfig ListSessionsResponse
webui.runtime.sessions.in_memory_session_service: InMemorySessionService
webui.runtime.sessions.session: Session
webui.runtime.sessions.sqlite_session_service: SqliteSessionService
webui.runtime.sessions.state: State
webui.runtime.tools.agent_tool: AgentTool
webui.runtime.tools.base_tool: BaseTool
webui.runtime.tools.base_toolset: BaseToolset
webui.runtime.tools.exit_loop_tool: exit_loop
webui.runtime.tools.function_tool: FunctionTool
webui.runtime.tools.load_memory_tool: load_memory
webui.runtime.tools.long_running_tool: LongRunningFunctionTool
webui.runtime.tools.mcp_tool: MCPToolset McpTool McpToolset StdioConnectionParams StreamableHTTPConnectionParams
webui.runtime.tools.tool_confirmation: ToolConfirmation
webui.runtime.tools.tool_context: ToolContext
webui.runtime.auth.credential_service.base_credential_service: BaseCredentialService
webui.runtime.auth.credential_service.in_memory_credential_service: InMemoryCredentialService
webui.runtime.tools.mcp_tool.mcp_session_manager: StdioConnectionParams StreamableHTTPConnectionParams
webui.runtime.tools.mcp_tool.mcp_tool: McpTool
webui.runtime.tools.mcp_tool.mcp_toolset: MCPToolset McpToolset StdioConnectionParams StreamableHTTPConnectionParams
webui.runtime.models.lite_llm: LiteLlm
webui.runtime.sessions.database_session_service: DatabaseSessionService
