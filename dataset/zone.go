package dataset

import (
	"slices"
	"sync"
	"time"
	_ "time/tzdata" // so that a model answers alike on a system without zone files

	"github.com/kernelnet/kernelnet/internal/base/cell"
)

// zones are those whose clock all the training dates of a column were written on. The
// first is a fixed offset if they had only one. Dates of several places have none.
type zones []*time.Location

// seasonalZones has a zone for each of the commoner rules of summer time.
var seasonalZones = sync.OnceValue(func() zones {
	z, _ := loadZones([]string{ // which are embedded
		"America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles", "America/Anchorage",
		"America/Halifax", "America/St_Johns", "America/Mexico_City", "America/Santiago", "America/Sao_Paulo",
		"Europe/London", "Europe/Berlin", "Europe/Athens", "Europe/Moscow", "Europe/Istanbul", "Asia/Jerusalem",
		"Asia/Tehran", "Africa/Cairo", "Australia/Sydney", "Australia/Adelaide", "Pacific/Auckland",
	})
	return z
})

func loadZones(names []string) (z zones, ok bool) {
	for _, name := range names {
		zone, err := cell.LoadZone(name)
		if err != nil {
			return nil, false
		}
		z = append(z, zone)
	}
	return z, true
}

func offsetIn(zone *time.Location, instant float64) float64 {
	_, offset := time.Unix(int64(instant), 0).In(zone).Zone()
	return float64(offset)
}

// zoneSums narrows the zones down to those that fit each date.
type zoneSums struct {
	zones
	begun bool
}

func (s *zoneSums) add(d cell.Date) {
	if !d.Zoned || !d.HasDay {
		return
	}
	if !s.begun {
		name := time.Unix(0, 0).In(time.FixedZone("", int(d.Offset))).Format("-07:00")
		fixed, _ := loadZones([]string{name}) // none if the offset is absurd
		s.zones, s.begun = slices.Concat(fixed, seasonalZones()), true
	}
	s.zones = slices.DeleteFunc(s.zones, func(zone *time.Location) bool { return offsetIn(zone, d.Clock-d.Offset) != d.Offset })
}

// local returns d on the clock of training. It fails if that depends on whether
// the place keeps summer time, and training did not show it.
func (z zones) local(d cell.Date) (_ cell.Date, ok bool) {
	if len(z) == 0 || !d.HasDay {
		return d, true
	} else if !d.Zoned {
		d.Offset = offsetIn(z[0], d.Clock-offsetIn(z[0], d.Clock))
		return d, true
	}
	instant := d.Clock - d.Offset
	offset, agree := offsetIn(z[0], instant), true
	for _, zone := range z {
		own := offsetIn(zone, instant)
		if own == d.Offset {
			return d, true
		}
		agree = agree && own == offset
	}
	d.Clock, d.Offset = instant+offset, offset
	isFixed := z[0].String()[0] == '+' || z[0].String()[0] == '-'
	return d, agree || !isFixed || offset == 0
}
