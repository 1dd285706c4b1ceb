# usage: awk -f manual.awk HELP TEMPLATE
# Prints TEMPLATE, with the commands and options of HELP, the text of `claret --help`, in place of the line ".HELP".

function escaped(text) {
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    return text
}

FILENAME == ARGV[1] {
    if (/^  /) {
        line = substr($0, 3)
        gap = match(line, /  +/)
        help = help ".TP\n.B " escaped(substr(line, 1, gap - 1)) "\n\\&" escaped(substr(line, gap + RLENGTH)) "\n"
    } else if ($0 == "usage:") {
        help = help ".SH COMMANDS\n"
    } else if (/:$/) {
        help = help (has_options++ ? "" : ".SH OPTIONS\n") ".SS O" escaped(substr($0, 2, length($0) - 2)) "\n"
    }
    next
}

{ printf "%s", $0 == ".HELP" ? help : $0 "\n" }
