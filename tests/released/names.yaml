# The released Python names. `x=...` is optional. A class lists only what its bases do not.
modules:
  webui: Agent App ContextCacheConfig EventsCompactionConfig InMemoryRunner LlmAgent PlanAndSolveAgent
    ReActAgent ReflectionAgent ResumabilityConfig Runner types
  webui.demo: DEMO_MODEL demo_url
  webui.runtime: Agent Context Event Runner Workflow types
  webui.demo.switch: Switch
  webui.insights.evidence: unsupported_figures
  webui.insights.verdicts: Verdict Verdicts last_verdict
  webui.runtime.agents: Agent BaseAgent Context InvocationContext LlmAgent LoopAgent ParallelAgent PlanAndSolveAgent
    ReActAgent ReflectionAgent RunConfig SequentialAgent
  webui.runtime.apps: App BaseEventsSummarizer ContextCacheConfig EventsCompactionConfig LlmEventSummarizer
    ResumabilityConfig validate_app_name
  webui.runtime.artifacts: ArtifactVersion BaseArtifactService InMemoryArtifactService SqliteArtifactService
  webui.runtime.auth: AuthConfig AuthCredential AuthCredentialTypes BaseCredentialService HttpAuth HttpCredentials
    InMemoryCredentialService OAuth2Auth
  webui.runtime.context: Context InvocationContext RunConfig StreamingMode
  webui.runtime.errors: AgentError AlreadyExistsError AuthenticationError BadRequestError ContextFullError
    EndpointError LimitExceededError LlmCallsLimitExceededError LoopError ModelError ModelNotConfiguredError
    ModelNotFoundError NoAnswerError NodeTimeoutError ProviderUnavailableError QuotaError RateLimitError
    SessionBusyError SessionNotFoundError SettingsError StaleSessionError StateError StepLimitError StorageError
    ToolError ToolTimeoutError TurnscopeError UnreadableReplyError WorkflowError
  webui.runtime.events: CacheDecision CompactionFailed Entry Event EventActions EventCompaction EventDetails
    Failure InitialState ModelCall Note Notice Observation Outcome Paced ParameterAdapted PendingCall
    PendingCalls RequestInput Retry SummaryDetails TOOL_EMPTY TOOL_ERROR ToolConfirmation ToolFinished
    TurnEnded TurnOutcome TurnStarted live_events
  webui.runtime.memory: BaseMemoryService InMemoryMemoryService MemoryEntry SearchMemoryResponse SqliteMemoryService
  webui.runtime.models: BaseLlm LiteLlm LlmRequest LlmResponse ModelSettings OpenAILlm current_settings
    redact use_settings
  webui.runtime.plugins: BasePlugin LoggingPlugin
  webui.runtime.runners: InMemoryRunner Runner
  webui.runtime.sessions: BaseSessionService DatabaseSessionService GetSessionConfig InMemorySessionService
    ListSessionsResponse Session SqliteSessionService State
  webui.runtime.tools: AgentTool BaseTool BaseToolset FunctionTool LongRunningFunctionTool MCPToolset
    McpToolset ToolContext calculator exit_loop load_memory local_search search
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
  webui.runtime.agents.loop: AgentRun
  webui.runtime.agents.loop_agent: LoopAgent
  webui.runtime.agents.parallel_agent: ParallelAgent
  webui.runtime.agents.readonly_context: ReadonlyContext
  webui.runtime.agents.reasoning: PlanAndSolveAgent ReActAgent ReflectionAgent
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
  webui.runtime.models.lite_llm: LiteLlm
  webui.runtime.models.llm_request: LlmRequest
  webui.runtime.models.llm_response: LlmResponse
  webui.runtime.plugins.base_plugin: BasePlugin
  webui.runtime.plugins.logging_plugin: LoggingPlugin
  webui.runtime.sessions.base_session_service: BaseSessionService GetSessionConfig ListSessionsResponse
  webui.runtime.sessions.database_session_service: DatabaseSessionService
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
objects:
  webui.Agent:
    bases: webui.runtime.agents.BaseAgent
    fields: after_model_callback after_tool_callback before_model_callback before_tool_callback disallow_transfer_to_parent
      disallow_transfer_to_peers explain_markers generate_content_config global_instruction include_contents
      instruction model on_model_error_callback on_tool_error_callback output_key static_instruction tools
    required: name
    attributes: canonical_model
    methods:
      canonical_tools: async (self, ctx=...)
      tools_by_name: async (self, ctx=...)
      transfer_targets: (self)
  webui.App:
    fields: context_cache_config events_compaction_config name plugins resumability_config root_agent
    required: name
  webui.ContextCacheConfig:
    fields: cache_intervals create_http_options min_tokens ttl_seconds
  webui.EventsCompactionConfig:
    fields: compaction_interval event_retention_size overlap_size summarizer token_threshold
  webui.InMemoryRunner:
    bases: webui.Runner
    methods:
      __init__: (self, agent=..., *, app=..., node=..., app_name=..., plugins=..., plugin_close_timeout=...)
  webui.PlanAndSolveAgent:
    bases: webui.Agent
    fields: max_reasks max_steps
    required: name
  webui.ReActAgent:
    bases: webui.Agent
    fields: max_reasks max_steps
    required: name
  webui.ReflectionAgent:
    bases: webui.Agent
    fields: max_reasks max_rounds max_steps min_change
    required: name
  webui.ResumabilityConfig:
    fields: is_resumable
  webui.Runner:
    attributes: agent app app_name artifact_service auto_create_session credential_service memory_service
      session_service
    methods:
      __aenter__: async (self)
      __aexit__: async (self, *_)
      __init__: (self, *, app=..., app_name=..., agent=..., node=..., plugins=..., session_service, artifact_service=...,
        memory_service=..., credential_service=..., plugin_close_timeout=..., auto_create_session=...)
      close: async (self)
      rewind_async: async (self, *, user_id, session_id, rewind_before_invocation_id)
      run: (self, *, user_id, session_id, new_message, state_delta=..., run_config=...)
      run_async: (self, *, user_id, session_id, invocation_id=..., new_message=..., state_delta=..., run_config=...,
        yield_user_message=..., abort_signal=...)
      run_debug: async (self, user_messages, *, user_id=..., session_id=..., run_config=..., quiet=...,
        verbose=...)
      run_with_log: (self, *, user_id, session_id, invocation_id=..., new_message=..., state_delta=...,
        run_config=..., abort_signal=...)
  webui.demo.demo_url: (app_dir)
  webui.demo.switch.Switch:
    bases: webui.runtime.agents.BaseAgent
    required: name
  webui.insights.evidence.unsupported_figures: (answer, sources)
  webui.insights.verdicts.Verdict:
    attributes: answer answer_seq empty failed figures found invocation_id is_warning kind missing names
      ok problem_call_ids reason
    methods:
      __init__: (self, kind, reason, answer_seq, invocation_id, answer, ok, empty, failed, problem_call_ids,
        figures, names)
  webui.insights.verdicts.Verdicts:
    bases: builtins.dict
    methods:
      __init__: (self, log=...)
      add: (self, entry)
  webui.insights.verdicts.last_verdict: (log)
  webui.runtime.Context:
    attributes: actions agent_name branch function_call_id invocation_id origin run_config session state
      tool_confirmation user_content user_id
    methods:
      __init__: (self, invocation_context, *, function_call_id=..., tool_confirmation=..., unsaved_state=...)
      add_session_to_memory: async (self)
      close: (self)
      collect_actions: (self)
      get_invocation_context: (self)
      list_artifacts: async (self)
      load_artifact: async (self, filename, version=...)
      load_credential: async (self, auth_config)
      request_confirmation: (self, *, hint=..., payload=...)
      save_artifact: async (self, filename, artifact, custom_metadata=...)
      save_credential: async (self, auth_config)
      search_memory: async (self, query)
  webui.runtime.Event:
    bases: webui.runtime.models.LlmResponse
    fields: actions author branch id invocation_id long_running_tool_ids node_info output timestamp
    attributes: seq text
    methods:
      __init__: (self, *, message=..., state=..., route=..., **fields)
      get_function_calls: (self)
      get_function_responses: (self)
      is_final_response: (self)
      new_id: ()
  webui.runtime.Workflow:
    bases: webui.runtime.workflow.BaseNode
    fields: edges max_concurrency
    required: edges name
    attributes: graph
    methods:
      run_nodes: async (self, ctx, node_input)
  webui.runtime.agents.BaseAgent:
    bases: webui.runtime.workflow.BaseNode
    fields: after_agent_callback before_agent_callback parent_agent sub_agents
    required: name
    attributes: root_agent
    methods:
      _run_async_impl: (self, ctx)
      find_agent: (self, name)
      find_sub_agent: (self, name)
  webui.runtime.agents.InvocationContext:
    attributes: agent app_name artifact_service branch credential_service depth end_invocation invocation_id
      is_paused is_resumable isolation memory_service node_path parent_call_id resume_from run_config
      session session_service turn user_content user_id
    methods:
      __init__: (self, *, turn, agent, user_content=..., branch=..., isolation=..., parent_call_id=...,
        node_path=..., resume_from=..., depth=...)
      checkpoint: async (self, actions)
      earlier_work: (self)
      enter: (self, agent)
      error_event: (self, error)
      events_after: (self, seq)
      new_event: (self, **fields)
      note: async (self, note)
      publish: async (self, event)
      record: async (self, event)
      replace: (self, **changes)
      resuming: (self, seq)
      store_cut_short: async (self)
  webui.runtime.agents.LoopAgent:
    bases: webui.runtime.agents.BaseAgent
    fields: max_iterations
    required: name
  webui.runtime.agents.ParallelAgent:
    bases: webui.runtime.agents.BaseAgent
    required: name
  webui.runtime.agents.RunConfig:
    fields: custom_metadata max_llm_calls streaming_mode
  webui.runtime.agents.SequentialAgent:
    bases: webui.runtime.agents.BaseAgent
    required: name
  webui.runtime.agents.loop.AgentRun:
    attributes: agent ctx events render tools
    methods:
      __init__: (self, agent, ctx)
      ask: (self)
      conclude: (self, event)
      edit_request: (self, request)
      read_reply: (self, reply)
      run: (self)
      step: (self)
  webui.runtime.apps.BaseEventsSummarizer:
    abstract: maybe_summarize_events
    methods:
      maybe_summarize_events: async (self, *, events)
  webui.runtime.apps.LlmEventSummarizer:
    bases: webui.runtime.apps.BaseEventsSummarizer
    methods:
      __init__: (self, llm, prompt_template=...)
  webui.runtime.apps.validate_app_name: (name)
  webui.runtime.artifacts.ArtifactVersion:
    fields: canonical_uri create_time custom_metadata mime_type version
    required: canonical_uri version
    methods:
      to_json: (self)
  webui.runtime.artifacts.BaseArtifactService:
    abstract: delete_artifact list_artifact_keys list_artifact_versions load_artifact save_artifact
    methods:
      close: async (self)
      delete_artifact: async (self, *, app_name, user_id, filename, session_id=...)
      get_artifact_version: async (self, *, app_name, user_id, filename, session_id=..., version=...)
      list_artifact_keys: async (self, *, app_name, user_id, session_id=...)
      list_artifact_versions: async (self, *, app_name, user_id, filename, session_id=...)
      list_versions: async (self, *, app_name, user_id, filename, session_id=...)
      load_artifact: async (self, *, app_name, user_id, filename, session_id=..., version=...)
      save_artifact: async (self, *, app_name, user_id, filename, artifact, session_id=..., custom_metadata=...)
  webui.runtime.artifacts.InMemoryArtifactService:
    bases: webui.runtime.artifacts.BaseArtifactService
    methods:
      __init__: (self)
  webui.runtime.artifacts.SqliteArtifactService:
    bases: webui.runtime.artifacts.BaseArtifactService
    methods:
      __init__: (self, db_path)
  webui.runtime.auth.AuthConfig:
    fields: auth_scheme credential_key exchanged_auth_credential raw_auth_credential
  webui.runtime.auth.AuthCredential:
    fields: api_key auth_type http oauth2
    required: auth_type
  webui.runtime.auth.AuthCredentialTypes:
    bases: builtins.str
    attributes: API_KEY HTTP OAUTH2 OPEN_ID_CONNECT
  webui.runtime.auth.BaseCredentialService:
    abstract: load_credential save_credential
    methods:
      load_credential: async (self, auth_config, callback_context)
      save_credential: async (self, auth_config, callback_context)
  webui.runtime.auth.HttpAuth:
    fields: credentials scheme
    required: credentials scheme
  webui.runtime.auth.HttpCredentials:
    fields: password token username
  webui.runtime.auth.InMemoryCredentialService:
    bases: webui.runtime.auth.BaseCredentialService
    methods:
      __init__: (self)
  webui.runtime.auth.OAuth2Auth:
    fields: access_token client_id client_secret expires_at refresh_token
  webui.runtime.context.StreamingMode:
    attributes: NONE SSE
  webui.runtime.errors.AgentError:
    bases: webui.runtime.errors.TurnscopeError
  webui.runtime.errors.AlreadyExistsError:
    bases: webui.runtime.errors.TurnscopeError
  webui.runtime.errors.AuthenticationError:
    bases: webui.runtime.errors.ModelError
  webui.runtime.errors.BadRequestError:
    bases: webui.runtime.errors.ModelError
  webui.runtime.errors.ContextFullError:
    bases: webui.runtime.errors.BadRequestError
  webui.runtime.errors.EndpointError:
    bases: webui.runtime.errors.ModelError
  webui.runtime.errors.LimitExceededError:
    bases: webui.runtime.errors.TurnscopeError builtins.ValueError
  webui.runtime.errors.LlmCallsLimitExceededError:
    bases: webui.runtime.errors.AgentError
  webui.runtime.errors.LoopError:
    bases: webui.runtime.errors.AgentError
  webui.runtime.errors.ModelError:
    bases: webui.runtime.errors.TurnscopeError
    attributes: status
    methods:
      __init__: (self, message, *, remedy=..., status=...)
  webui.runtime.errors.ModelNotConfiguredError:
    bases: webui.runtime.errors.SettingsError
  webui.runtime.errors.ModelNotFoundError:
    bases: webui.runtime.errors.ModelError
    attributes: configured_model
  webui.runtime.errors.NoAnswerError:
    bases: webui.runtime.errors.ModelError
  webui.runtime.errors.NodeTimeoutError:
    bases: webui.runtime.errors.AgentError builtins.TimeoutError
  webui.runtime.errors.ProviderUnavailableError:
    bases: webui.runtime.errors.ModelError
  webui.runtime.errors.QuotaError:
    bases: webui.runtime.errors.ModelError
  webui.runtime.errors.RateLimitError:
    bases: webui.runtime.errors.ModelError
  webui.runtime.errors.SessionBusyError:
    bases: webui.runtime.errors.TurnscopeError
  webui.runtime.errors.SessionNotFoundError:
    bases: webui.runtime.errors.TurnscopeError builtins.ValueError
  webui.runtime.errors.SettingsError:
    bases: webui.runtime.errors.TurnscopeError builtins.ValueError
  webui.runtime.errors.StaleSessionError:
    bases: webui.runtime.errors.TurnscopeError builtins.ValueError
  webui.runtime.errors.StateError:
    bases: webui.runtime.errors.TurnscopeError builtins.ValueError
  webui.runtime.errors.StepLimitError:
    bases: webui.runtime.errors.AgentError
  webui.runtime.errors.StorageError:
    bases: webui.runtime.errors.TurnscopeError
  webui.runtime.errors.ToolError:
    bases: webui.runtime.errors.TurnscopeError
  webui.runtime.errors.ToolTimeoutError:
    bases: webui.runtime.errors.ToolError
    methods:
      __init__: (self, tool_name, seconds)
  webui.runtime.errors.TurnscopeError:
    bases: builtins.Exception
    attributes: message remedy
    methods:
      __init__: (self, message, *, remedy=...)
  webui.runtime.errors.UnreadableReplyError:
    bases: webui.runtime.errors.AgentError builtins.ValueError
  webui.runtime.errors.WorkflowError:
    bases: webui.runtime.errors.AgentError builtins.ValueError
  webui.runtime.events.CacheDecision:
    fields: action cache_name contents_count expire_time fingerprint max_uses minimum_tokens problem renewed_because
      uses
    required: action fingerprint
    methods:
      to_json: (self)
  webui.runtime.events.CompactionFailed:
    fields: author branch failure invocation_id kind model_call parent_call_id seq timestamp
    required: failure
    methods:
      to_json: (self)
  webui.runtime.events.EventActions:
    fields: agent_state artifact_delta compaction end_of_agent escalate requested_auth_configs requested_tool_confirmations
      rewind_before_invocation_id route skip_summarization state_delta transfer_to_agent
    methods:
      to_json: (self)
  webui.runtime.events.EventCompaction:
    fields: compacted_content end_timestamp start_timestamp
    required: compacted_content end_timestamp start_timestamp
    methods:
      to_json: (self)
  webui.runtime.events.EventDetails:
    fields: cut failure hidden model_call needs_evidence observations parent_call_id seq step summary
    methods:
      to_json: (self)
  webui.runtime.events.Failure:
    fields: configured_model error_type message partial_text remedy traceback
    required: error_type message
    methods:
      from_exception: (cls, error)
      to_json: (self)
  webui.runtime.events.InitialState:
    fields: author branch invocation_id kind parent_call_id seq state timestamp
    required: state
    methods:
      to_json: (self)
  webui.runtime.events.ModelCall:
    fields: attempts base_url cache duration instruction model origin reply request scripted time_to_first_token
    required: model
    methods:
      to_json: (self)
  webui.runtime.events.Notice:
    fields: author branch code invocation_id kind message parent_call_id seq timestamp
    required: code message
    methods:
      to_json: (self)
  webui.runtime.events.Observation:
    fields: args artifact_delta call_id duration from_agent origin outcome printed repeats shortened_from
      state_delta text tool traceback value
    required: call_id text tool
    methods:
      to_json: (self)
  webui.runtime.events.Paced:
    fields: author branch invocation_id kind parent_call_id rpm seq timestamp wait
    required: rpm wait
    methods:
      to_json: (self)
  webui.runtime.events.ParameterAdapted:
    fields: author branch injected invocation_id kind message model parameter parent_call_id renamed_to
      seq timestamp
    required: message model parameter
    methods:
      to_json: (self)
  webui.runtime.events.PendingCall:
    attributes: blocks call event
    methods:
      __init__: (self, call, event, blocks=...)
  webui.runtime.events.PendingCalls:
    bases: builtins.dict
    methods:
      __init__: (self, events=...)
      add: (self, event)
  webui.runtime.events.RequestInput:
    fields: interrupt_id message payload response_schema
    methods:
      to_json: (self)
  webui.runtime.events.Retry:
    fields: attempt author branch cause injected invocation_id kind max_attempts message parent_call_id
      seq status timestamp wait
    required: attempt cause max_attempts message wait
    methods:
      to_json: (self)
  webui.runtime.events.SummaryDetails:
    fields: event_count first_seq last_seq shared tokens_after tokens_before trigger
    required: event_count first_seq last_seq tokens_after tokens_before
    methods:
      to_json: (self)
  webui.runtime.events.ToolConfirmation:
    fields: confirmed hint payload
    methods:
      to_json: (self)
  webui.runtime.events.ToolFinished:
    fields: author branch call_id invocation_id kind parent_call_id response seq timestamp
    required: call_id response
    methods:
      to_json: (self)
  webui.runtime.events.TurnEnded:
    fields: answer_seq author branch invocation_id kind outcome parent_call_id seq timestamp
    required: outcome
    methods:
      to_json: (self)
  webui.runtime.events.TurnStarted:
    fields: author branch invocation_id kind number parent_call_id resumed seq shared_state timestamp
    required: number
    methods:
      to_json: (self)
  webui.runtime.events.event.NodeInfo:
    fields: path
    methods:
      to_json: (self)
  webui.runtime.events.live_events: (entries)
  webui.runtime.memory.BaseMemoryService:
    abstract: add_session_to_memory search_memory
    methods:
      add_events_to_memory: async (self, *, app_name, user_id, events, session_id=..., custom_metadata=...)
      add_memory: async (self, *, app_name, user_id, memories, custom_metadata=...)
      add_session_to_memory: async (self, session)
      close: async (self)
      delete_memory: async (self, *, app_name, user_id, memory_id=...)
      search_memory: async (self, *, app_name, user_id, query)
  webui.runtime.memory.InMemoryMemoryService:
    bases: webui.runtime.memory.BaseMemoryService
    methods:
      __init__: (self)
  webui.runtime.memory.MemoryEntry:
    fields: author content custom_metadata id timestamp
    required: content
    methods:
      to_json: (self)
  webui.runtime.memory.SearchMemoryResponse:
    fields: memories
    methods:
      to_json: (self)
  webui.runtime.memory.SqliteMemoryService:
    bases: webui.runtime.memory.BaseMemoryService
    methods:
      __init__: (self, db_path)
  webui.runtime.models.BaseLlm:
    fields: model
    required: model
    abstract: generate_content_async
    methods:
      generate_content_async: (self, llm_request, stream=...)
  webui.runtime.models.LiteLlm:
    bases: webui.runtime.models.OpenAILlm
    methods:
      __init__: (self, model, *, api_base=..., **options)
  webui.runtime.models.LlmRequest:
    fields: cache_config cache_key call config contents fault invocation_id model previous_reply report
      tools_dict
    methods:
      append_instructions: (self, instructions)
  webui.runtime.models.LlmResponse:
    fields: cache_metadata content custom_metadata error_code error_message finish_reason interrupted
      model_version partial turn_complete turnscope usage_metadata
    methods:
      to_json: (self)
  webui.runtime.models.ModelSettings:
    attributes: api_key base_url max_retries model override provider_variables rpm scripted temperature
      timeout
    methods:
      __init__: (self, *, base_url=..., api_key=..., model=..., override=..., temperature=..., timeout=...,
        max_retries=..., rpm=..., scripted=..., provider_variables=...)
      endpoint_for: (self, model=..., *, base_url=..., api_key=...)
      from_env: (cls, env)
      key_for: (self, base_url)
      url_of: (self, provider)
  webui.runtime.models.OpenAILlm:
    bases: webui.runtime.models.BaseLlm
    fields: adapt_parameters api_key base_url max_retries
    methods:
      endpoint: (self, settings, model)
  webui.runtime.models.current_settings: ()
  webui.runtime.models.redact: (text)
  webui.runtime.models.use_settings: (settings)
  webui.runtime.plugins.BasePlugin:
    attributes: name
    methods:
      __init__: (self, name)
      after_agent_callback: async (self, *, agent, callback_context)
      after_model_callback: async (self, *, callback_context, llm_response)
      after_run_callback: async (self, *, invocation_context)
      after_tool_callback: async (self, *, tool, tool_args, tool_context, result)
      around_tool: async (self, *, tool, tool_args, tool_context, run)
      before_agent_callback: async (self, *, agent, callback_context)
      before_model_callback: async (self, *, callback_context, llm_request)
      before_run_callback: async (self, *, invocation_context)
      before_tool_callback: async (self, *, tool, tool_args, tool_context)
      close: async (self)
      edit_instruction: (self, *, callback_context, instruction)
      on_agent_error_callback: async (self, *, agent, callback_context, error)
      on_event_callback: async (self, *, invocation_context, event)
      on_model_error_callback: async (self, *, callback_context, llm_request, error)
      on_run_error_callback: async (self, *, invocation_context, error)
      on_tool_error_callback: async (self, *, tool, tool_args, tool_context, error)
      on_user_message_callback: async (self, *, invocation_context, user_message)
      wrap_model: (self, *, callback_context, llm)
  webui.runtime.plugins.LoggingPlugin:
    bases: webui.runtime.plugins.BasePlugin
    methods:
      __init__: (self, name=...)
  webui.runtime.sessions.BaseSessionService:
    abstract: create_session delete_session get_session list_sessions
    methods:
      append_event: async (self, session, event)
      append_note: async (self, session, note)
      claim: (self, *, app_name, user_id, session_id)
      close: async (self)
      create_session: async (self, *, app_name, user_id, state=..., session_id=...)
      delete_session: async (self, *, app_name, user_id, session_id)
      get_request: async (self, *, app_name, user_id, session_id, seq)
      get_session: async (self, *, app_name, user_id, session_id, config=...)
      list_sessions: async (self, *, app_name, user_id=...)
  webui.runtime.sessions.DatabaseSessionService:
    bases: webui.runtime.sessions.SqliteSessionService
    methods:
      __init__: (self, db_url)
  webui.runtime.sessions.GetSessionConfig:
    fields: after_timestamp num_recent_events
  webui.runtime.sessions.InMemorySessionService:
    bases: webui.runtime.sessions.BaseSessionService
    attributes: store
    methods:
      __init__: (self)
  webui.runtime.sessions.ListSessionsResponse:
    fields: sessions
    methods:
      to_json: (self)
  webui.runtime.sessions.Session:
    fields: app_name events id last_update_time log state user_id
    required: app_name id user_id
    methods:
      to_json: (self)
  webui.runtime.sessions.SqliteSessionService:
    bases: webui.runtime.sessions.BaseSessionService
    attributes: store
    methods:
      __init__: (self, db_path)
  webui.runtime.sessions.State:
    attributes: APP_PREFIX TEMP_PREFIX USER_PREFIX
    methods:
      __contains__: (self, key)
      __getitem__: (self, key)
      __init__: (self, stored, unsaved=...)
      __iter__: (self)
      __len__: (self)
      __setitem__: (self, key, value)
      delta: (self)
      detach: (self)
      to_dict: (self)
  webui.runtime.tools.AgentTool:
    bases: webui.runtime.tools.BaseTool
    attributes: agent skip_summarization
    methods:
      __init__: (self, agent, skip_summarization=...)
  webui.runtime.tools.BaseTool:
    abstract: run_async
    attributes: declaration description is_control is_long_running name polling takes_turns timeout
    methods:
      __init__: (self, *, name, description, is_long_running=..., timeout=..., polling=...)
      check_require_confirmation: async (self, args, tool_context)
      classify: (self, value, args)
      run_async: async (self, *, args, tool_context)
  webui.runtime.tools.BaseToolset:
    abstract: get_tools
    methods:
      __init__: (self)
      close: async (self)
      get_tools: async (self, readonly_context=...)
  webui.runtime.tools.FunctionTool:
    bases: webui.runtime.tools.BaseTool
    attributes: func
    methods:
      __init__: (self, func, *, require_confirmation=..., timeout=..., in_thread=..., polling=..., classify=...)
  webui.runtime.tools.LongRunningFunctionTool:
    bases: webui.runtime.tools.FunctionTool
    methods:
      __init__: (self, func, **options)
  webui.runtime.tools.MCPToolset:
    bases: webui.runtime.tools.BaseToolset
    attributes: connection_params require_confirmation tool_filter tool_name_prefix
    methods:
      __init__: (self, *, connection_params, tool_filter=..., tool_name_prefix=..., require_confirmation=...)
      request: async (self, send)
  webui.runtime.tools.calculator: (expression)
  webui.runtime.tools.exit_loop: (tool_context)
  webui.runtime.tools.load_memory: async (query, tool_context)
  webui.runtime.tools.local_search: (folder, *, max_results=...)
  webui.runtime.tools.mcp_tool.McpTool:
    bases: webui.runtime.tools.BaseTool
    attributes: remote
    methods:
      __init__: (self, toolset, remote)
  webui.runtime.tools.mcp_tool.StdioConnectionParams:
    fields: server_params timeout
    required: server_params
    attributes: label
    methods:
      transport: (self)
  webui.runtime.tools.mcp_tool.StreamableHTTPConnectionParams:
    fields: headers sse_read_timeout terminate_on_close timeout url
    required: url
    attributes: label
    methods:
      transport: (self)
  webui.runtime.tools.search: (query)
  webui.runtime.types.Blob:
    fields: data display_name mime_type
    required: data mime_type
    methods:
      to_json: (self)
  webui.runtime.types.Content:
    fields: parts role
    attributes: reasoning text
    methods:
      from_text: (cls, text, *, role=...)
      to_json: (self)
  webui.runtime.types.FileData:
    fields: display_name file_uri mime_type
    required: file_uri
    methods:
      to_json: (self)
  webui.runtime.types.FinishReason:
    bases: builtins.str
    attributes: MALFORMED_FUNCTION_CALL MAX_TOKENS OTHER SAFETY STOP
  webui.runtime.types.FunctionCall:
    fields: args id name
    required: name
    methods:
      to_json: (self)
  webui.runtime.types.FunctionDeclaration:
    fields: description name parameters_json_schema
    required: name
  webui.runtime.types.FunctionResponse:
    fields: id name response
    methods:
      as_text: (self)
      to_json: (self)
  webui.runtime.types.GenerateContentConfig:
    fields: frequency_penalty http_options max_output_tokens presence_penalty response_mime_type response_schema
      seed stop_sequences system_instruction temperature tools top_p
  webui.runtime.types.GenerateContentResponseUsageMetadata:
    fields: cached_content_token_count candidates_token_count prompt_token_count thoughts_token_count
      total_token_count
    methods:
      to_json: (self)
  webui.runtime.types.HttpOptions:
    fields: timeout
  webui.runtime.types.Part:
    fields: file_data function_call function_response inline_data part_metadata text thought
    methods:
      from_bytes: (cls, *, data, mime_type)
      from_function_call: (cls, *, name, args)
      from_function_response: (cls, *, name, response)
      from_text: (cls, *, text)
      from_uri: (cls, *, file_uri, mime_type=...)
      to_json: (self)
  webui.runtime.types.Tool:
    fields: function_declarations
  webui.runtime.workflow.BaseNode:
    fields: description input_schema name output_schema rerun_on_resume retry_config timeout
    required: name
    methods:
      children: (self)
      run_async: (self, parent_context)
      walk: (self)
  webui.runtime.workflow.Edge:
    attributes: from_node route routes to_node
    methods:
      __init__: (self, from_node, to_node, route=...)
  webui.runtime.workflow.FunctionNode:
    bases: webui.runtime.workflow.BaseNode
    fields: func
    required: func name
    methods:
      _run_impl: (self, *, ctx, node_input)
  webui.runtime.workflow.JoinNode:
    bases: webui.runtime.workflow.BaseNode
    required: name
    methods:
      _run_impl: (self, *, ctx, node_input)
  webui.runtime.workflow.RetryConfig:
    fields: backoff_factor exceptions initial_delay jitter max_attempts max_delay
    methods:
      delay_after: (self, attempt, error)
  webui.runtime.workflow.node: (node_like=..., **options)
  webui.ui.extend.action: (place, label, *, when=..., disabled=..., order=...)
  webui.ui.extend.before_send: (check)
  webui.ui.extend.panel: (name, title, *, order, badge=..., shows=..., export=..., export_lead=...)
  webui.ui.extend.routes: (add)
  webui.ui.extend.session_action: (label, *, order=...)
  webui.ui.extend.slot: (name, *, order=...)
