version: 1
known:
  chat/max-tokens:
  - done-missing
  - role-missing
  chat/natural-stop:
  - done-missing
  - role-missing
