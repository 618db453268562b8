"""Code that runs inside the user's test runners. It imports nothing of ours, and never lets an error out.

The Python files are for 3.7 and later, and are not imported but compiled under a made-up name. That keeps them out of
the project's coverage figures, and out of the reach of tools that patch every module, such as pyfakefs.
"""
