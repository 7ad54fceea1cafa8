# Carries one hook event to the daemon's Unix socket, and the reply back.
#
#     relay.pl COUNT WORD... CLIENT EVENT [OPTION FILE]...
#
# The COUNT words are the command that runs relay.py, which explains the rest. This is its common case, in the
# one language that starts in 2 ms and is on nearly every machine: Python takes 15, and curl 11. Whatever is
# out of the ordinary is handed to relay.py. No module is loaded, since Socket.pm alone takes 13 ms.

use strict;

my @python = splice @ARGV, 0, shift @ARGV;
my ($client, $event, @options) = @ARGV;
my $data = $python[-2];
my $REPLY_SECONDS = 10;
my ($AF_UNIX, $SOCK_STREAM) = (1, 1);

sub hand_over { exec @python, @ARGV, @_ or exit 1 }
sub slurp { my ($handle) = @_; binmode $handle; local $/; return scalar(<$handle>) // "" }

# A prompt is when a daemon from before an upgrade is replaced.
hand_over if $event =~ /^(?:SessionStart|UserPromptSubmit|BeforeAgent|session\.created|chat\.message)$/;

while (my ($option, $path) = splice @options, 0, 2) {
    next unless $option eq "--unless" and open my $settings, "<", $path;
    next unless slurp($settings) =~ m{/metaygn-hook'? \Q$client\E };
    slurp(\*STDIN);
    exit;
}

# The name is relative, because a socket's path may have only about 100 bytes.
my $family = $^O eq "linux" ? pack("S", $AF_UNIX) : pack("CC", 0, $AF_UNIX);
chdir $data or hand_over;
socket my $daemon, $AF_UNIX, $SOCK_STREAM, 0 or hand_over;

local $SIG{PIPE} = "IGNORE";
local $SIG{ALRM} = sub { hand_over "--failed", "it did not answer in time" };
alarm $REPLY_SECONDS;
connect $daemon, $family . "daemon.sock\0" or do { alarm 0; hand_over };

binmode $daemon;
select $daemon;
$| = 1;
print "$client\n", slurp(\*STDIN);
shutdown $daemon, 1;
my ($status, $reply) = split /\n/, slurp($daemon), 2;
alarm 0;

hand_over "--failed", $status || "it hung up" unless $status eq "ok";
binmode STDOUT;
print STDOUT $reply;
