# SPDX-License-Identifier: GPL-3.0-or-later
# Calls, hashes, sorting, substitution, compilation and errors.
sub fib { my $n = shift; $n < 2 ? $n : fib($n - 1) + fib($n - 2) }
sub tree { my $d = shift; $d ? { l => tree($d - 1), r => tree($d - 1), v => "n$d" } : 0 }
sub show { my $t = shift; ref $t ? '{' . join(',', map { "$_=>" . show($t->{$_}) } keys %$t) . '}' : "'$t'" }
my ($seed, $sum) = (1, 0);
for (1 .. 30) {
  $sum += fib(19);
  my @numbers = sort { $a % 1000 <=> $b % 1000 } map { $seed = $seed * 16807 % 2147483647 } 1 .. 3000;
  my $text = join ' ', map { sprintf '%x', $_ } @numbers;
  $sum += $text =~ s/([a-f]+)(\d)/$2 . uc $1/ge;
  $sum += length show(eval '+' . show(tree(9)));
  for my $i (1 .. 100) { eval "die 'e$i' if $i % 3; $i * \$seed" or $sum++ }
}
print "$sum\n";
