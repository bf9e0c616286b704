import sys

from compare.cli.app import main

sys.exit(main())
