# Shows Doxygen the headers as a user should read them.

# These members are no part of the interface.
/^  \/\/ For cusk's own modules/,/^ private:/ { /^ private:/!s/.*// }

# The paragraph after `#pragma once` describes the file.
2 s|^$|/// @file|
3,/^$/ s|^// |/// |

# In the C headers, a plain comment describes what follows it, or what is before it on its line.
1 s|^/\* |/** @file\n |
/NOLINT\|----/! s|^/\* |/** |
s|\([;,]\) *\/\* |\1 /**< |

# This field only keeps options from being given by position.
/detail::ByName by_name/ s/.*//
