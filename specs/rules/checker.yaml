limit-exceeded:
  level: error
  basis: wirelint
  summary: The response is too large to check.
  message: the response is past wirelint's limits, so the rest of it is not checked
  why: >-
    One event or body may have 64 MiB, a stream 1 GiB, and 100,000 events may wait behind a held one. Past that the
    bytes are relayed as they are, except in strict mode.

internal-error:
  level: error
  basis: wirelint
  summary: One of wirelint's own checks has failed.
  message: wirelint failed ({error} at {place}), so the rest of the response is not checked; please report this
  why: >-
    This is a bug in wirelint and says nothing about the server. The remaining bytes are relayed as they are,
    except in strict mode.
