"""`python -m scripts.servers matrix` runs the puppets. Without `matrix`, it runs the trained model."""

import sys

if sys.argv[1:2] == ["matrix"]:
    from .matrix import main

    sys.exit(main(sys.argv[2:]))
else:
    from .known import main

    sys.exit(main(sys.argv[1:]))
