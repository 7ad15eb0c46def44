program ring
#ifdef F08
   use mpi_f08
#else
   use mpi
#endif
   implicit none
   integer :: rank, step, code, token(5)
   call MPI_Init(code)
   call MPI_Comm_rank(MPI_COMM_WORLD, rank, code)
   token = 0
   do step = 1, 100
      if (rank == 0) call MPI_Send(token, 5, MPI_INTEGER, 1, 3, MPI_COMM_WORLD, code)
      if (rank == 1) call MPI_Recv(token, 5, MPI_INTEGER, 0, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE, code)
   end do
   call MPI_Allreduce(MPI_IN_PLACE, token, 2, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, code)
   if (MPI_Wtime() < 0) stop 1
   call MPI_Finalize(code)
end program
