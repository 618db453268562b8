import sys

if sys.argv[1:2] == ["hook"]:
    from supervisor.cli.hook import filed

    if filed(sys.argv[2:]):
        sys.exit()

from supervisor.cli.main import main

main()
