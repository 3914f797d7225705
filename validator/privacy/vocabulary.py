"""The keys that masking knows. Any other key is masked, with all that it holds."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


CONTAINERS = _words("""
    choices delta message messages content content_parts content_block part item response output summary data
    tool_calls function function_call functions custom tools tool_choice allowed_tools mcp_servers
    usage prompt_tokens_details completion_tokens_details input_tokens_details output_tokens_details
    error errors detail incomplete_details stop_details logprobs top_logprobs audio annotations citations citation
    stream_options response_format json_schema text format output_config output_format system instructions
    reasoning reasoning_details thinking image_url input_audio file source cache_control refusal prompt_cache_options
""")
"""Keys whose objects and lists hold more protocol fields. Their strings are masked as text."""

SCHEMAS = _words("parameters input_schema schema")
SCHEMA_HOLDERS = _words("function functions tools json_schema format output_format response_format")

TEXTS = _words("""
    arguments input partial_json reasoning_content reasoning_text transcript signature encrypted_content obfuscation
    p prompt suffix
    token tokens token_logprobs text_offset logprob bytes msg error_message error_msg errorMessage description
    stop stop_sequence stop_sequences user metadata logit_bias seed url title request_id previous_response_id
    stream include_usage continuous_usage_stats parallel_tool_calls disable_parallel_tool_use strict echo store
    include_stop_str_in_output no_stop_trim background success is_error defer_loading expires_at conversation
    content_filter_offsets prediction prompt_embeds n_predict fallbacks thread generate prewarm incomplete async
    context_management compaction truncation truncate_prompt_tokens transforms
""")
"""Keys whose values are masked, except for `true`, `false` and `null`."""

LABELS = _words("""
    type object role status mode tool_choice function_call service_tier include media_type effort reasoning_effort
    finish_reason finishReason native_finish_reason stop_reason done_reason execution
""")
"""Keys whose values are protocol constants, which are kept."""

IDS = _words("id item_id call_id tool_call_id tool_use_id model system_fingerprint")

LABELS_UNDER = {
    "code": _words("error errors detail") | {""},  # An interpreter's `code` is the model's text.
    "param": _words("error errors detail") | {""},
    "reason": _words("incomplete_details"),
}
"""Keys that count as `LABELS` only under these parent keys. "" is the top of an event or a body."""

TOOL_NAMES = _words("name namespace")
TOOL_HOLDERS = _words("""
    function function_call functions custom tools tool_choice tool_calls item output content content_block
    json_schema format
""")
"""Outside the conversation, a name under one of these is a tool's or a schema's."""

NUMBERS = _words("""
    index output_index content_index summary_index sequence_number created created_at status status_code code id
    prompt_tokens completion_tokens input_tokens output_tokens total_tokens reasoning_tokens cached_tokens audio_tokens
    cache_creation_input_tokens cache_read_input_tokens
    max_tokens max_completion_tokens max_output_tokens budget_tokens n best_of logprobs top_logprobs temperature top_p
""")

KEYS = CONTAINERS | SCHEMAS | TEXTS | LABELS | IDS | TOOL_NAMES | NUMBERS | frozenset(LABELS_UNDER)

SUBSCHEMAS = _words("""
    items prefixItems additionalItems contains unevaluatedItems additionalProperties unevaluatedProperties
    propertyNames allOf anyOf oneOf not if then else
""")
NAMED_SUBSCHEMAS = _words("properties patternProperties $defs definitions dependentSchemas")
CONSTRAINTS = _words("""
    type enum const required dependentRequired dependencies format pattern $ref $schema $id $dynamicRef $recursiveRef
    minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems uniqueItems
    minProperties maxProperties minContains maxContains
""")
SCHEMA_KEYS = SUBSCHEMAS | NAMED_SUBSCHEMAS | CONSTRAINTS | _words("description title default examples nullable")
