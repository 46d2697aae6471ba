from whydrift.cli import main

main()
