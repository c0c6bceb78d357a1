from cabwatch.cli import main

main()
