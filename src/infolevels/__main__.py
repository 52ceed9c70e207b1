from infolevels.cli import program

if __name__ == "__main__":
    program()
