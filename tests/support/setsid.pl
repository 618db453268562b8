#!/usr/bin/perl
# For macOS, which has no setsid command.
use POSIX "setsid";
exit if getpgrp() == $$ && fork();
setsid();
exec { $ARGV[0] } @ARGV or die "$ARGV[0]: $!";
