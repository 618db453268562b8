"""Reading what test runners say of each test. The tests can write any of it, so nothing here trusts its shape."""
