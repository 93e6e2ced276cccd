from drivecl.cli.main import main

main()
