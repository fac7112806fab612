import { raw } from "hono/html";

const PICTURES: Record<string, [background: string, shapes: string]> = {
  backpack: [
    "#e4e9dd",
    `<path d="M86 44v-6a14 12 0 0 1 28 0v6" fill="none" stroke="#3c3226" stroke-width="4"/><rect x="54" y="88" width="92" height="36" rx="8" fill="#40583f"/>
     <rect x="62" y="42" width="76" height="92" rx="18" fill="#587454"/><path d="M62 62a20 20 0 0 1 20-20h36a20 20 0 0 1 20 20v12a8 8 0 0 1-8 8H70a8 8 0 0 1-8-8z" fill="#40583f"/>
     <rect x="76" y="98" width="48" height="26" rx="6" fill="#6d8a68"/><path d="M84 64v28m32-28v28" stroke="#c58a4b" stroke-width="5" stroke-linecap="round"/>`,
  ],
  jacket: [
    "#f5e7c8",
    `<path d="M78 48 56 60l-16 58 15 4 13-38v50h64V84l13 38 15-4-16-58-22-12z" fill="#e0a228"/><path d="M80 52c-4-34 44-34 40 0l-20 12z" fill="#c98a17"/>
     <path d="M88 48c0-18 24-18 24 0l-12 10z" fill="#7b5413"/><path d="M100 62v72m-22-30 6 16m38-16-6 16" stroke="#7b5413" stroke-width="3" stroke-linecap="round"/>`,
  ],
  tent: [
    "#dde7ea",
    `<path d="M100 44 14 134m86-90 86 90" stroke="#7f949b" stroke-width="1.5"/><path d="M100 42 30 134h140z" fill="#cf6a3c"/><path d="m100 42 70 92h-70z" fill="#b6562c"/>
     <path d="M100 72c-4 26-12 46-24 62h48c-12-16-20-36-24-62z" fill="#4a2a1c"/>`,
  ],
  lantern: [
    "#2f4149",
    `<circle cx="100" cy="90" r="54" fill="#ffd98a" opacity=".14"/><path d="M80 56a20 26 0 0 1 40 0" fill="none" stroke="#c9b48a" stroke-width="3"/>
     <path d="M82 66h36l6 52H76z" fill="#ffe1a0"/><ellipse cx="100" cy="96" rx="8" ry="14" fill="#f5a93f"/><path d="m76 68 10-16h28l10 16z" fill="#b9573b"/><rect x="70" y="116" width="60" height="18" rx="5" fill="#b9573b"/>`,
  ],
  mug: [
    "#efe0d8",
    `<path d="M128 82h10a16 16 0 0 1 0 34h-10" fill="none" stroke="#24443a" stroke-width="7"/><path d="M62 68h70v52a14 14 0 0 1-14 14H76a14 14 0 0 1-14-14z" fill="#fdfbf5"/>
     <rect x="59" y="64" width="76" height="7" rx="3.5" fill="#24443a"/><path d="m78 114 13-22 8 12 5-7 12 17z" fill="#587454"/><path d="M86 54c-7-9 7-13 0-22m22 22c-7-9 7-13 0-22" fill="none" stroke="#c7aea2" stroke-width="3" stroke-linecap="round"/>`,
  ],
  bottle: [
    "#dfe9e4",
    `<rect x="88" y="26" width="24" height="16" rx="4" fill="#2b3433"/><path d="M91 42h18v6c8 4 13 10 13 20v58a8 8 0 0 1-8 8H86a8 8 0 0 1-8-8V68c0-10 5-16 13-20z" fill="#3f7f86"/>
     <path d="M86 72v46" stroke="#79adb2" stroke-width="4" stroke-linecap="round"/><path d="M78 124h44v2a8 8 0 0 1-8 8H86a8 8 0 0 1-8-8z" fill="#c9d1d0"/>`,
  ],
};

export function picture(slug: string) {
  const [background, shapes] = (Object.hasOwn(PICTURES, slug) && PICTURES[slug]) || ["#eee", ""];
  return raw(`<svg xmlns="http://www.w3.org/2000/svg" class="picture" viewBox="0 0 200 160" aria-hidden="true"><rect width="200" height="160" fill="${background}"/>
    <ellipse cx="100" cy="135" rx="62" ry="5" opacity=".1"/>${shapes}</svg>`);
}

export const landscape =
  raw(`<svg viewBox="0 0 600 340" preserveAspectRatio="xMidYMax slice" aria-hidden="true"><rect width="600" height="340" fill="#f3dfc0"/>
  <circle cx="430" cy="104" r="46" fill="#e9a35b"/><path d="M0 230 130 92l92 96 70-62 130 118 88-74 90 70v100H0z" fill="#9db3a3"/>
  <path d="m0 270 110-70 120 66 130-84 240 110v48H0z" fill="#5f8570"/><path d="M0 300c160-44 360-30 600 6v34H0z" fill="#24443a"/>
  <path d="m170 246-36 48h72z" fill="#cf6a3c"/><path d="m170 264-12 30h24z" fill="#4a2a1c"/><path d="m470 216-24 84h48zm44 22-18 66h36z" fill="#24443a"/></svg>`);
