select: ["*"]
ignore: [done-missing]
levels:
  role-missing: note
repairs:
  stop-string-leaked: true
limits:
  event: 32MiB
trust-done: true
fail-on: note
check:
  format: json
proxy:
  upstream: http://127.0.0.1:8000
  mode: repair
