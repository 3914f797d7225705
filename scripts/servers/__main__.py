"""`python -m scripts.servers` runs the trained model; `matrix` and `rescue` the puppets; `gateways` the gateways."""

import sys

if sys.argv[1:2] == ["matrix"]:
    from .matrix import main

    sys.exit(main(sys.argv[2:]))
elif sys.argv[1:2] == ["rescue"]:
    from .rescue import main

    sys.exit(main(sys.argv[2:]))
elif sys.argv[1:2] == ["gateways"]:
    from .gateways import main

    sys.exit(main(sys.argv[2:]))
else:
    from .known import main

    sys.exit(main(sys.argv[1:]))
