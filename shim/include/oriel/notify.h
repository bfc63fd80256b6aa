/* Notified access, on any MPI: operations that raise a counter at their target once they are done
 * there. Link with -loriel, ahead of the MPI library. notify.md is the manual. */
#ifndef ORIEL_NOTIFY_H
#define ORIEL_NOTIFY_H

#ifndef MPI_VERSION
#include <mpi.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* The class of an index that names no counter. It is no constant, and needs MPI to be running. */
#define MPIX_ERR_RMA_NOTIFICATION (MPIX_Notify_error_class())
int MPIX_Notify_error_class(void);

/* Keys for MPI_Win_get_attr: the most counters that are fast and the most of all, each an int, and
 * the largest value of one, an MPI_Count. */
#define MPIX_WIN_NOTIFICATION_NUM_SB 0x4f520001
#define MPIX_WIN_NOTIFICATION_NUM_UB 0x4f520002
#define MPIX_WIN_NOTIFICATION_VALUE_UB 0x4f520003

/* Collective and synchronising, outside any epoch: gives this rank that many counters, all 0. */
int MPIX_Win_set_num_notify(MPI_Win win, MPI_Info info, int num_notifications);
int MPIX_Win_get_num_notify(MPI_Win win, int target_rank, int *num_notifications);

/* Each reads a counter of this rank's and makes progress. The second zeroes it atomically. */
int MPIX_Win_get_notify_value(MPI_Win win, int notification_idx, MPI_Count *value);
int MPIX_Win_reset_notify_value(MPI_Win win, int notification_idx, MPI_Count *value);

/* In a passive-target epoch. At the origin they complete as the plain operations do. */
int MPIX_Put_notify(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
                    int target_rank, MPI_Aint target_disp, int target_count,
                    MPI_Datatype target_datatype, int notification_idx, MPI_Win win);
int MPIX_Get_notify(void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
                    int target_rank, MPI_Aint target_disp, int target_count,
                    MPI_Datatype target_datatype, int notification_idx, MPI_Win win);
int MPIX_Accumulate_notify(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
                           int target_rank, MPI_Aint target_disp, int target_count,
                           MPI_Datatype target_datatype, MPI_Op op, int notification_idx,
                           MPI_Win win);
int MPIX_Get_accumulate_notify(const void *origin_addr, int origin_count,
                               MPI_Datatype origin_datatype, void *result_addr, int result_count,
                               MPI_Datatype result_datatype, int target_rank, MPI_Aint target_disp,
                               int target_count, MPI_Datatype target_datatype, MPI_Op op,
                               int notification_idx, MPI_Win win);
int MPIX_Put_notify_c(const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
                      int target_rank, MPI_Aint target_disp, MPI_Count target_count,
                      MPI_Datatype target_datatype, int notification_idx, MPI_Win win);
int MPIX_Get_notify_c(void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
                      int target_rank, MPI_Aint target_disp, MPI_Count target_count,
                      MPI_Datatype target_datatype, int notification_idx, MPI_Win win);
int MPIX_Accumulate_notify_c(const void *origin_addr, MPI_Count origin_count,
                             MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp,
                             MPI_Count target_count, MPI_Datatype target_datatype, MPI_Op op,
                             int notification_idx, MPI_Win win);
int MPIX_Get_accumulate_notify_c(const void *origin_addr, MPI_Count origin_count,
                                 MPI_Datatype origin_datatype, void *result_addr,
                                 MPI_Count result_count, MPI_Datatype result_datatype,
                                 int target_rank, MPI_Aint target_disp, MPI_Count target_count,
                                 MPI_Datatype target_datatype, MPI_Op op, int notification_idx,
                                 MPI_Win win);

int MPIX_Rput_notify(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
                     int target_rank, MPI_Aint target_disp, int target_count,
                     MPI_Datatype target_datatype, int notification_idx, MPI_Win win,
                     MPI_Request *request);
int MPIX_Rget_notify(void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
                     int target_rank, MPI_Aint target_disp, int target_count,
                     MPI_Datatype target_datatype, int notification_idx, MPI_Win win,
                     MPI_Request *request);
int MPIX_Raccumulate_notify(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
                            int target_rank, MPI_Aint target_disp, int target_count,
                            MPI_Datatype target_datatype, MPI_Op op, int notification_idx,
                            MPI_Win win, MPI_Request *request);
int MPIX_Rget_accumulate_notify(const void *origin_addr, int origin_count,
                                MPI_Datatype origin_datatype, void *result_addr, int result_count,
                                MPI_Datatype result_datatype, int target_rank, MPI_Aint target_disp,
                                int target_count, MPI_Datatype target_datatype, MPI_Op op,
                                int notification_idx, MPI_Win win, MPI_Request *request);
int MPIX_Rput_notify_c(const void *origin_addr, MPI_Count origin_count,
                       MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp,
                       MPI_Count target_count, MPI_Datatype target_datatype, int notification_idx,
                       MPI_Win win, MPI_Request *request);
int MPIX_Rget_notify_c(void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
                       int target_rank, MPI_Aint target_disp, MPI_Count target_count,
                       MPI_Datatype target_datatype, int notification_idx, MPI_Win win,
                       MPI_Request *request);
int MPIX_Raccumulate_notify_c(const void *origin_addr, MPI_Count origin_count,
                              MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp,
                              MPI_Count target_count, MPI_Datatype target_datatype, MPI_Op op,
                              int notification_idx, MPI_Win win, MPI_Request *request);
int MPIX_Rget_accumulate_notify_c(const void *origin_addr, MPI_Count origin_count,
                                  MPI_Datatype origin_datatype, void *result_addr,
                                  MPI_Count result_count, MPI_Datatype result_datatype,
                                  int target_rank, MPI_Aint target_disp, MPI_Count target_count,
                                  MPI_Datatype target_datatype, MPI_Op op, int notification_idx,
                                  MPI_Win win, MPI_Request *request);

/* Intel MPI's calls, which work on the same counters. The first two are collective. */
int MPIX_Win_create_notify(MPI_Win win, int notification_num);
int MPIX_Win_free_notify(MPI_Win win);
int MPIX_Win_get_notify(MPI_Win win, int notification_idx, MPI_Count *notification);
int MPIX_Win_set_notify(MPI_Win win, int notification_idx, MPI_Count notification);
/* The request completes once the counter is at least `expected_value`. */
int MPIX_Win_get_notify_request(MPI_Win win, int notification_idx, MPI_Count expected_value,
                                MPI_Request *request);

#ifdef __cplusplus
}
#endif

#endif
