# Puppet scripts that call the tools of agents.

scripts:
  codex-read:
    writes: [{call: {name: exec_command, arguments: {cmd: cat word.txt}}}]

  codex-answer:
    writes: [{text: The file has been read.}]

  search-call:
    writes: [{call: {name: tool_search, arguments: {query: time}}}]

  custom-call:
    writes: [{call: {name: apply_patch, arguments: {input: "*** Begin\n+say \"é\""}}}]

  namespaced-call:
    writes: [{call: {name: clock__now}}]
