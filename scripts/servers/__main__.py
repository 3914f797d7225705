"""`python -m scripts.servers matrix` and `rescue` run the puppets. Without either, it runs the trained model."""

import sys

if sys.argv[1:2] == ["matrix"]:
    from .matrix import main

    sys.exit(main(sys.argv[2:]))
elif sys.argv[1:2] == ["rescue"]:
    from .rescue import main

    sys.exit(main(sys.argv[2:]))
else:
    from .known import main

    sys.exit(main(sys.argv[1:]))
