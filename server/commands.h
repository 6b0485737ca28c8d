/* The commands. The server has checked their least number of words, as module.c gives it. */
#ifndef SERVER_COMMANDS_H
#define SERVER_COMMANDS_H

#include "api.h"

/* items.c */
command_fn command_add, command_madd, command_insert, command_exists, command_mexists, command_del;

/* whole.c */
command_fn command_reserve, command_info, command_card, command_merge, command_unite,
    command_settime;

/* transfer.c */
command_fn command_load, command_loadchunk, command_scandump;

#endif
