"""Starts, watches and stops the processes of one weft.

Its start-up counts towards the time to bring a subnet up, so it does without the standard library's
slow imports, such as argparse, asyncio, dataclasses, http.client, pathlib and subprocess.
"""
