#include "vm/roots.h"

void roots_register(Thread *self, FrameRegistration *registration)
{
    registration->outer = self->registrations;
    self->registrations = registration;
}

void roots_unregister(Thread *self, FrameRegistration *registration)
{
    for (FrameRegistration **link = &self->registrations; *link; link = &(*link)->outer) {
        if (*link == registration) {
            *link = registration->outer;
            return;
        }
    }
}
