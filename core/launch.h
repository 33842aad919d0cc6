/* The supervisor's way of starting one command. */
#pragma once

#include "order.h"

/* Fills in `pid` and `started`, or `error` and `failed_step`. */
void launch(const struct order *order, char *body, const int *streams, struct report *report);
