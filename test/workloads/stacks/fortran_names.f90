module physics
contains
   subroutine advance(steps, dt)
      integer, intent(in) :: steps
      real(8), intent(in) :: dt
      character(len=4) :: label
      label = 'heat'
      if (dt > 0) call idle(steps)
   end subroutine
end module

subroutine idle(seconds)
   integer, intent(in) :: seconds
   call sleep(seconds)
end subroutine

program simulation
   use physics
   call advance(600, 0.5d0)
end program
