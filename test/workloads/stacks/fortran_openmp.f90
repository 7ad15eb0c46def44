module tasks
contains
   subroutine share(steps)
      integer :: steps
      !$omp parallel num_threads(1)
      call sleep(steps)
      steps = 0
      !$omp end parallel
   end subroutine
end module

program waiting
   use tasks
   integer :: steps(2) = [600, 1]
   if (command_argument_count() > 0) call share(steps(1))
   open (10, file='gate')
   read (10, *) steps
end program
