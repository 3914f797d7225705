# The kinds in the SDKs that the rules are known to treat rightly. Before adding one, read its documentation: can it
# end a reply, declare or call a tool, change its ids, or spend tokens outside the limit?

stop reasons: >-
  compaction end_turn max_tokens model_context_window_exceeded pause_turn refusal schema_enforcement_failed
  server_timeout stop_sequence tool_use

blocks: >-
  advisor_tool_result bash_code_execution_tool_result code_execution_tool_result compaction container_upload fallback
  mcp_tool_listing mcp_tool_result mcp_tool_use redacted_thinking server_tool_use text
  text_editor_code_execution_tool_result thinking tool_search_tool_result tool_use web_fetch_tool_result
  web_search_tool_result

block deltas: >-
  citations_delta compaction_delta input_json_delta signature_delta text_delta thinking_delta

blocks of a request: >-
  advisor_tool_result bash_code_execution_tool_result code_execution_tool_result compaction container_upload document
  fallback image mcp_tool_listing mcp_tool_result mcp_tool_use redacted_thinking search_result server_tool_use text
  text_editor_code_execution_tool_result thinking tool_addition tool_removal tool_result tool_search_tool_result
  tool_use web_fetch_tool_result web_search_tool_result

tools of Messages: >-
  advisor_20260301 bash_20241022 bash_20250124 browser_toolset_20260801 code_execution_20250522 code_execution_20250825
  code_execution_20260120 code_execution_20260521 computer_20241022 computer_20250124 computer_20251124
  computer_toolset_20260801 custom mcp_toolset memory_20250818 text_editor_20241022 text_editor_20250124
  text_editor_20250429 text_editor_20250728 tool_search_tool_bm25 tool_search_tool_bm25_20251119 tool_search_tool_regex
  tool_search_tool_regex_20251119 wait_20261101 web_fetch_20250910 web_fetch_20260209 web_fetch_20260309
  web_fetch_20260318 web_search_20250305 web_search_20260209 web_search_20260318

items: >-
  additional_tools agent_message apply_patch_call apply_patch_call_output clock_call clock_call_output
  code_interpreter_call compaction computer_call computer_call_output configuration_update current_time_reminder
  custom_tool_call custom_tool_call_output file_search_call function_call function_call_output image_generation_call
  local_shell_call local_shell_call_output mcp_approval_request mcp_approval_response mcp_call mcp_list_tools message
  multi_agent_call multi_agent_call_output program program_output reasoning reasoning_deadline shell_call
  shell_call_output tool_search_call tool_search_output video_metadata_call video_metadata_call_output video_read_call
  video_read_call_output web_search_call

items of a request: >-
  additional_tools agent_message apply_patch_call apply_patch_call_output clock_call clock_call_output
  code_interpreter_call compaction compaction_trigger computer_call computer_call_output configuration_update
  current_time_reminder custom_tool_call custom_tool_call_output file_search_call function_call function_call_output
  image_generation_call item_reference local_shell_call local_shell_call_output mcp_approval_request
  mcp_approval_response mcp_call mcp_list_tools message multi_agent_call multi_agent_call_output program program_output
  reasoning reasoning_deadline shell_call shell_call_output tool_search_call tool_search_output video_metadata_call
  video_metadata_call_output video_read_call video_read_call_output web_search_call

tools of Responses: >-
  apply_patch clock code_interpreter computer computer_use_preview custom file_search function image_generation
  local_shell mcp namespace programmatic_tool_calling shell tool_search video_read web_search web_search_2025_08_26
  web_search_preview web_search_preview_2025_03_11

tools of Chat: >-
  custom function
