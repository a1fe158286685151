// The rows that open files, look at them and change them. Row::file says which arguments name the file.
#pragma once

#include "hunt/runtime/linux/call.hpp"

namespace ringside::hunt {

long open_file(Call& call);
long look_at_file(Call& call);
long read_status(Call& call);
long make_file(Call& call);
long remove_name(Call& call);
/// For link and rename. The arguments for the new name follow those for the old name.
long add_name(Call& call);
long change_contents(Call& call);
long change_attributes(Call& call);
long set_file_times(Call& call);

}  // namespace ringside::hunt
