from sb3_lander.cli.main import main

if __name__ == "__main__":
    main()
