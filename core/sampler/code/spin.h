/* Whether a thread spins, by the x86-64 instructions around the one that it is at. */
#pragma once

#include "../arch.h"

bool spin_is_at(const struct code *code);
