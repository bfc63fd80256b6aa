/* Makes and frees windows. */
#ifndef ORIEL_UCX_API_CREATE_H
#define ORIEL_UCX_API_CREATE_H

#include <oriel/device.h>

oriel_status_t oriel_win_create(oriel_win_params_t *params, oriel_dev_win_t **win);
oriel_status_t oriel_win_allocate(oriel_win_params_t *params, oriel_dev_win_t **win);
oriel_status_t oriel_win_allocate_shared(oriel_win_params_t *params, oriel_dev_win_t **win);
oriel_status_t oriel_win_create_dynamic(oriel_win_params_t *params, oriel_dev_win_t **win);
oriel_status_t oriel_win_free(oriel_dev_win_t *win);

#endif
